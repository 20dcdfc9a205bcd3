// Kernels, copies and calls, from CUPTI's activity records. The driver calls InitializeInjection within cuInit.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"
#include "shim.h"

enum { FLUSH_MS = 50, EXIT_PATIENCE_MS = 3000, CLOCK_STEP_NS = 500000, MOST_LOANS_IN_PASS = 16 };
// The directions that CUPTI has no number for. They are those of Nsight Systems, but for the last.
enum { UNIFIED_TO_DEVICE = 11, UNIFIED_TO_HOST, UNIFIED_BETWEEN_DEVICES, MEMSET = 256 };

static struct {
  int (*Subscribe)(void **subscriber, void (*callback)(void *, int, uint32_t, const void *), void *data);
  int (*EnableCallback)(uint32_t is_enabled, void *subscriber, int domain, uint32_t occasion);
  int (*Unsubscribe)(void *subscriber);
  int (*GetTimestamp)(uint64_t *ns);
  int (*GetCallbackName)(int domain, uint32_t function, const char **name);
  int (*ActivityRegisterCallbacks)(void (*request)(uint8_t **, size_t *, size_t *),
                                   void (*complete)(void *, uint32_t, uint8_t *, size_t, size_t));
  int (*ActivityEnable)(int kind);
  int (*ActivityConfigureUnifiedMemoryCounter)(struct unified_setting *settings, uint32_t count);
  int (*ActivityFlushAll)(uint32_t flags);
  int (*ActivityGetNextRecord)(uint8_t *buffer, size_t filled, const uint32_t **record);
  int (*ActivityGetNumDroppedRecords)(void *context, uint32_t stream, size_t *count);
} cupti;

static _Atomic uint64_t clock_offset_ns;  // from CUPTI's clock to the monotonic one
static void *const *callback_place;       // where CUPTI keeps lend_buffer, if that was found
static _Atomic uint32_t flusher_thread;
static void *subscriber;
static _Atomic int has_cuda_started;
static pid_t traced_process;
static sem_t exiting, flushed;
static int outcome = STATUS_NO_LIBRARY;  // of the last library that was tried
static char library_path[PATH_MAX];

// atexit is in a static part of glibc, which would tie the shim to one version.
int __cxa_atexit(void (*handler)(void *), void *argument, void *library);

static void tell_status(int status, const char *library) { ring_put((struct record){.kind = RECORD_STATUS, .amount = status}, library); }

static void put_timed(struct record record, const char *name) {
  if (record.start == 0 || record.end < record.start) {  // it had not finished when the program left
    ring_count_dropped(1);
    return;
  }
  uint64_t offset = clock_offset_ns;
  record.start += offset;
  record.end += offset;
  ring_put(record, name);
}

static void put_kernel(const struct kernel_activity *k) {
  put_timed((struct record){.kind = RECORD_KERNEL, .start = k->start, .end = k->end, .device = k->device, .lane = k->stream,
                            .grid = {k->grid[0], k->grid[1], k->grid[2]}, .block = {k->block[0], k->block[1], k->block[2]},
                            .registers = k->registers, .shared_bytes = k->static_shared + k->dynamic_shared},
            k->name ? k->name : "");
}

static void put_copy(const struct copy_activity *c) {
  put_timed((struct record){.kind = RECORD_COPY, .name = c->kind == KIND_MEMSET ? MEMSET : c->direction, .start = c->start,
                            .end = c->end, .amount = c->bytes, .device = c->device, .lane = c->stream},
            NULL);
}

static void put_call(const struct call_activity *c) {
  const char *name = NULL;
  if (c->thread == flusher_thread) return;
  cupti.GetCallbackName(c->kind == KIND_DRIVER ? DOMAIN_DRIVER_API : DOMAIN_RUNTIME_API, c->function, &name);
  put_timed((struct record){.kind = RECORD_CALL, .start = c->start, .end = c->end}, name ? name : "");
}

static void put_unified(const struct unified_activity *u) {
  struct record record = {.kind = RECORD_COPY, .start = u->start, .end = u->end, .amount = u->value, .device = u->source};
  switch (u->counter) {
    case COUNTER_BYTES_TRANSFER_HTOD: record.name = UNIFIED_TO_DEVICE, record.device = u->destination; break;
    case COUNTER_BYTES_TRANSFER_DTOH: record.name = UNIFIED_TO_HOST; break;
    case COUNTER_BYTES_TRANSFER_DTOD: record.name = UNIFIED_BETWEEN_DEVICES; break;
    case COUNTER_GPU_PAGE_FAULT: record.kind = RECORD_FAULT, record.name = 1; break;
    case COUNTER_CPU_PAGE_FAULT_COUNT: record.kind = RECORD_FAULT, record.end = u->start, record.amount = 1; break;
    default: return;
  }
  put_timed(record, NULL);
}

static void put_queued(const struct kernel_activity *k) {
  if (k->name) ring_put((struct record){.kind = RECORD_QUEUED}, k->name);
}

static void put_activity(const uint32_t *kind) {
  switch (*kind) {
    case KIND_CONCURRENT_KERNEL: put_kernel((const void *)kind); break;
    case KIND_CONCURRENT_KERNEL | UNFINISHED: put_queued((const void *)kind); break;
    case KIND_MEMCPY:
    case KIND_MEMCPY2:
    case KIND_MEMSET: put_copy((const void *)kind); break;
    case KIND_DRIVER:
    case KIND_RUNTIME: put_call((const void *)kind); break;
    case KIND_UNIFIED_MEMORY_COUNTER: put_unified((const void *)kind); break;
  }
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = loan_begin();
  *size = *buffer ? LOAN_BYTES : 0;
  *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
  struct loan *loan = loan_end(buffer);
  if (!loan) return;
  for (const uint32_t *kind = NULL; filled > 0 && cupti.ActivityGetNextRecord(buffer, filled, &kind) == 0;) {
    if (!loan_was_read(loan, kind)) put_activity(kind);
  }
  size_t dropped = 0;
  if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == 0) ring_count_dropped(dropped);
  free(buffer);
  free(loan);
}

// CUPTI has room for one pair of callbacks, and tells nobody when a profiler in the program replaces them.
static int is_displaced(void) { return callback_place && __atomic_load_n(callback_place, __ATOMIC_RELAXED) != lend_buffer; }

// Sizes differ from release to release, and CUPTI will not step over an unfinished record. So it steps over made-up ones.
static void measure_records(uint16_t *record_bytes) {
  for (int kind = 1; kind < KIND_COUNT; kind++) {
    uint64_t words[256];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = kind;
    const uint32_t *record = NULL;
    int failure = 0;
    for (int step = 0; step < 2 && !failure; step++) failure = cupti.ActivityGetNextRecord((uint8_t *)words, sizeof words, &record);
    record_bytes[kind] = failure ? 0 : (const uint8_t *)record - (const uint8_t *)words;
  }
}

// A profiler that displaces us may free our buffers, so what was read counts only if that is known not to have happened.
static void put_withheld(const uint16_t *record_bytes) {
  static _Alignas(uint64_t) uint8_t news[LOAN_BYTES];
  for (size_t turn = 0; callback_place && turn < loans_count() && turn < MOST_LOANS_IN_PASS; turn++) {
    size_t filled = loans_copy_news(record_bytes, news);
    if (is_displaced()) return;
    for (size_t at = 0; at < filled; at += record_bytes[*(uint32_t *)(news + at) & ~UNFINISHED]) put_activity((void *)(news + at));
  }
}

// CUPTI's clock is the wall's, which can be set. Anything less than a step is noise, and would make neighbours overlap.
static void follow_clock(void) {
  uint64_t theirs, before = monotonic_ns();
  if (cupti.GetTimestamp(&theirs) != 0) return;
  uint64_t after = monotonic_ns(), offset = after - theirs;
  int is_step = llabs((int64_t)(offset - clock_offset_ns)) > CLOCK_STEP_NS && after - before < CLOCK_STEP_NS / 2;
  if (is_step || clock_offset_ns == 0) clock_offset_ns = offset;
}

// describe_devices fails until cuInit has returned.
static int describe_devices(void *driver) {
  int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
  int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
  int (*get_uuid)(uint8_t *, int) = dlsym(driver, "cuDeviceGetUuid");
  int (*get)(uint32_t *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
  int count;
  if (!get_count || !get_name || !get_uuid || !get || get_count(&count) != 0) return 0;
  for (int device = 0; device < count; device++) {
    char name[256] = "";
    uint32_t major = 0, minor = 0;
    struct record record = {.kind = RECORD_DEVICE, .device = device};
    get_name(name, sizeof name - 1, device);
    get_uuid(record.uuid, device);
    get(&record.grid[0], MAX_THREADS_PER_MULTIPROCESSOR, device);
    get(&record.grid[1], MAX_BLOCKS_PER_MULTIPROCESSOR, device);
    get(&record.grid[2], MAX_REGISTERS_PER_MULTIPROCESSOR, device);
    get(&record.shared_bytes, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, device);
    get(&major, COMPUTE_CAPABILITY_MAJOR, device);
    get(&minor, COMPUTE_CAPABILITY_MINOR, device);
    record.block[0] = major, record.block[1] = minor;
    ring_put(record, name);
  }
  return 1;
}

static int await(sem_t *signal, long milliseconds) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  long ns = until.tv_nsec + milliseconds * 1000000;
  until.tv_sec += ns / 1000000000, until.tv_nsec = ns % 1000000000;
  return sem_timedwait(signal, &until) == 0;
}

static void *keep_flushing(void *driver) {
  flusher_thread = (uint32_t)pthread_self();  // which is how CUPTI names a thread
  uint16_t record_bytes[KIND_COUNT] = {0};
  measure_records(record_bytes);
  for (int is_described = !driver, is_last = 0; !is_last;) {
    is_last = await(&exiting, FLUSH_MS);
    is_described = is_described || describe_devices(driver);
    if (subscriber && has_cuda_started) {  // there is room for only one, and the program may have a profiler of its own
      cupti.Unsubscribe(subscriber);
      subscriber = NULL;
    }
    if (is_displaced()) {  // CUPTI is theirs now, to flush and to shut down
      tell_status(STATUS_DISPLACED, "");
      if (loans_count() > 0) cupti.ActivityFlushAll(0);  // but they may discard what goes into a buffer of ours
      break;
    }
    follow_clock();
    put_withheld(record_bytes);  // first too, since a flush waits while the program loads a kernel
    cupti.ActivityFlushAll(is_last ? FLUSH_FORCED : 0);
    put_withheld(record_bytes);
  }
  ring_set_withholding(0);
  sem_post(&flushed);
  return NULL;
}

// The flusher does the last flush too, so that a program which exits while it holds a lock of CUPTI's still gets away.
static void flush_at_exit(void *unused) {
  if (getpid() != traced_process) return;
  sem_post(&exiting);
  await(&flushed, EXIT_PATIENCE_MS);
}

// The flusher takes no signals: they are the program's.
static int start_flusher(void) {
  sigset_t all, before;
  pthread_t thread;
  sem_init(&exiting, 0, 0);
  sem_init(&flushed, 0, 0);
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(&thread, NULL, keep_flushing, dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (failure) return 0;
  traced_process = getpid();
  ring_set_withholding(1);
  __cxa_atexit(flush_at_exit, NULL, NULL);
  return 1;
}

// CUPTI takes this setting only between the end of cuInit and the first context.
static void enable_unified(void *data, int domain, uint32_t occasion, const void *details) {
  static const uint32_t counters[] = {COUNTER_BYTES_TRANSFER_HTOD, COUNTER_BYTES_TRANSFER_DTOH, COUNTER_BYTES_TRANSFER_DTOD,
                                      COUNTER_GPU_PAGE_FAULT, COUNTER_CPU_PAGE_FAULT_COUNT};
  enum { COUNT = sizeof counters / sizeof *counters };
  struct unified_setting settings[COUNT];
  for (int i = 0; i < COUNT; i++) settings[i] = (struct unified_setting){SCOPE_PROCESS_SINGLE_DEVICE, counters[i], 0, 1};
  if (cupti.ActivityConfigureUnifiedMemoryCounter(settings, COUNT) != 0 || cupti.ActivityEnable(KIND_UNIFIED_MEMORY_COUNTER) != 0) {
    tell_status(STATUS_NO_UNIFIED, "");
  }
  has_cuda_started = 1;
}

// enable returns CUPTI's result.
static int enable(void) {
  int result = cupti.Subscribe(&subscriber, enable_unified, NULL);  // which fails if another profiler is there
  if (result != 0) return result;
  result = cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
  if (result == 0) result = cupti.ActivityEnable(KIND_CONCURRENT_KERNEL);
  if (result != 0) {
    cupti.Unsubscribe(subscriber);
    return result;
  }
  callback_place = find_word(cupti.ActivityRegisterCallbacks, lend_buffer);
  follow_clock();
  cupti.ActivityEnable(KIND_MEMCPY);
  cupti.ActivityEnable(KIND_MEMCPY2);
  cupti.ActivityEnable(KIND_MEMSET);
  if (getenv("GPUDYNO_TRACE_API")) cupti.ActivityEnable(KIND_RUNTIME), cupti.ActivityEnable(KIND_DRIVER);
  cupti.EnableCallback(1, subscriber, DOMAIN_RESOURCE, RESOURCE_CU_INIT_FINISHED);
  return start_flusher() ? 0 : STATUS_NO_THREAD;
}

// try_library returns whether the search is over: it goes on only where another version might do better.
static int try_library(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
#define BIND(function) (cupti.function = dlsym(library, "cupti" #function))
  if (!(library && BIND(Subscribe) && BIND(Unsubscribe) && BIND(EnableCallback) && BIND(GetTimestamp) && BIND(GetCallbackName) &&
        BIND(ActivityRegisterCallbacks) && BIND(ActivityEnable) && BIND(ActivityConfigureUnifiedMemoryCounter) &&
        BIND(ActivityFlushAll) && BIND(ActivityGetNextRecord) && BIND(ActivityGetNumDroppedRecords))) {
    return 0;
  }
  outcome = enable();
  strncpy(library_path, path, sizeof library_path - 1);
  return outcome == 0 || outcome == STATUS_NO_THREAD || outcome == ERROR_INSUFFICIENT_PRIVILEGES ||
         outcome == ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

// It always reports success: whatever went wrong, the program is to run.
EXPORT int InitializeInjection(void) {
  static int has_begun;
  if (!__atomic_exchange_n(&has_begun, 1, __ATOMIC_SEQ_CST) && ring_open()) {
    find_cupti(try_library);
    tell_status(outcome, library_path);
  }
  dlerror();  // the program must not find our failures there
  return 1;
}
