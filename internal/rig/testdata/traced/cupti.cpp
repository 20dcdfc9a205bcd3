// A libcupti that buffers and delivers whatever records the stub program gives it.
#include <time.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#define EXPORT extern "C" __attribute__((visibility("default"))) int

namespace {
// Real records differ in size, so the shim must step with cuptiActivityGetNextRecord.
const size_t RECORD_BYTES = 216;
const int MAX_LIMIT_REACHED = 12, NOT_INITIALIZED = 15, INVALID_KIND = 21;
const uint32_t UNFINISHED = 0x80000000;

std::mutex mutex;
bool enabled[64], awaits_start, is_started;
void (*notify)(void*, int, uint32_t, const void*);
void (*request)(uint8_t**, size_t*, size_t*);
void (*complete)(void*, uint32_t, uint8_t*, size_t, size_t);
size_t dropped;

struct Buffer {
  uint8_t* bytes;
  size_t size, filled;
  std::list<uint32_t*> unfinished;

  void finish(bool has_times) {
    for (uint32_t* record : std::exchange(unfinished, {})) {
      if (!has_times) memset(record + 4, 0, 16);
      __atomic_and_fetch(record, ~UNFINISHED, __ATOMIC_RELEASE);
    }
  }
};
std::list<Buffer>& buffers = *new std::list<Buffer>;  // which outlives the flush at exit

// As the real one does, it withholds a buffer that has an unfinished record.
void deliver() {
  buffers.remove_if([](Buffer& buffer) {
    if (buffer.unfinished.empty()) complete(nullptr, 0, buffer.bytes, buffer.size, buffer.filled);
    return buffer.unfinished.empty();
  });
}

int setting(const char* name) { return getenv(name) ? atoi(getenv(name)) : 0; }
}  // namespace

EXPORT cuptiSubscribe(void** subscriber, decltype(notify) callback, void*) {
  return *subscriber = &notify, notify = callback, setting("SIM_CUPTI_REFUSES");
}

EXPORT cuptiEnableCallback(uint32_t is_enabled, void*, int domain, uint32_t occasion) {
  return awaits_start = is_enabled && domain == 3 && occasion == 5, 0;
}

EXPORT simInitFinished() {
  if (is_started = true; awaits_start) notify(nullptr, 3, 5, nullptr);
  return 0;
}

EXPORT cuptiUnsubscribe(void*) { return 0; }
EXPORT cuptiActivityEnable(int kind) { return enabled[kind] = true, 0; }
EXPORT cuptiActivityConfigureUnifiedMemoryCounter(void*, uint32_t) { return is_started ? setting("SIM_CUPTI_REFUSES_UNIFIED") : NOT_INITIALIZED; }
EXPORT cuptiActivityRegisterCallbacks(decltype(request) lend, decltype(complete) take) { return request = lend, complete = take, 0; }
EXPORT cuptiActivityGetNumDroppedRecords(void*, uint32_t, size_t* count) { return *count = dropped, dropped = 0; }

EXPORT cuptiGetTimestamp(uint64_t* ns) {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return *ns = now.tv_sec * 1000000000ull + now.tv_nsec, 0;
}

EXPORT cuptiGetCallbackName(int domain, uint32_t, const char** name) {
  return *name = domain == 1 ? "cuMemAlloc_v2" : "cudaLaunchKernel_v7000", 0;
}

EXPORT cuptiActivityFlushAll(uint32_t is_forced) {
  std::lock_guard lock(mutex);
  for (Buffer& buffer : buffers)
    if (is_forced) buffer.finish(false);
  return deliver(), 0;
}

EXPORT cuptiActivityGetNextRecord(uint8_t* start, size_t valid, uint8_t** record) {
  *record = *record ? *record + RECORD_BYTES : start;
  if (*record >= start + valid) return MAX_LIMIT_REACHED;
  return *(int32_t*)*record > 0 ? 0 : INVALID_KIND;
}

// A null record is one that CUPTI had no room for.
EXPORT simRecord(const uint32_t* record) {
  std::lock_guard lock(mutex);
  if (!record) return ++dropped;
  if (!enabled[*record & ~UNFINISHED]) return 0;
  if (size_t most; buffers.empty() || buffers.back().filled + RECORD_BYTES > buffers.back().size) {
    deliver();
    Buffer& fresh = buffers.emplace_back();
    request(&fresh.bytes, &fresh.size, &most);
  }
  Buffer& buffer = buffers.back();
  auto* place = (uint32_t*)(buffer.bytes + buffer.filled);
  memcpy(place + 1, record + 1, RECORD_BYTES - sizeof *record);
  __atomic_store_n(place, *record, __ATOMIC_RELEASE);
  if (*record & UNFINISHED) buffer.unfinished.push_back(place);
  return buffer.filled += RECORD_BYTES, 0;
}

EXPORT simFinish() {
  std::lock_guard lock(mutex);
  for (Buffer& buffer : buffers) buffer.finish(true);
  return 0;
}
