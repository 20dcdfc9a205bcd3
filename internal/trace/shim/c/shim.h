// What the shim's parts share. records.go, two folders up, reads these layouts.
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

enum record_kind {
  RECORD_TEXT = 1,  // fills the slot `name`; `amount` bytes follow, in whole records
  RECORD_GAP,       // records were dropped here
  RECORD_STATUS,    // `amount` is a status or CUPTI's result, and `name` the library
  RECORD_DEVICE,
  RECORD_KERNEL,
  RECORD_COPY,  // `name` is a direction, and `amount` bytes
  RECORD_CALL,
  RECORD_FAULT,  // `name` is 1 on the GPU and 0 on the CPU, and `amount` a count
  RECORD_PUSH,   // `amount` tells apart the stacks of ranges, and `lane` the threads
  RECORD_POP,
  RECORD_START,  // `amount` is the range's ID
  RECORD_END,
  RECORD_QUEUED,  // a kernel has been launched. It is sent only if the name is new, and is no loss if it does not fit
};

enum { STATUS_NO_LIBRARY = 1000, STATUS_NO_THREAD, STATUS_NO_UNIFIED, STATUS_DISPLACED };

// Times are nanoseconds of CLOCK_MONOTONIC.
struct record {
  uint32_t kind, name;
  union {
    struct {
      uint64_t start, end;
    };
    uint8_t uuid[16];
  };
  uint64_t amount;
  uint32_t device, lane;
  uint32_t grid[3];              // of a device: the threads, blocks and registers that an SM holds
  uint16_t block[3], registers;  // of a device: its compute capability, in two parts
  uint32_t shared_bytes;
};
_Static_assert(sizeof(struct record) == 64, "records.go relies on the size");

// ring_open reaches the recorder, once in each process, and returns whether there is one.
int ring_open(void);
// ring_put never waits for the recorder: what does not fit is counted. `name` may be null.
void ring_put(struct record record, const char *name);
void ring_count_dropped(uint64_t records);
// ring_set_withholding tells whether the death of the process would lose records.
void ring_set_withholding(int is_withholding);

uint64_t monotonic_ns(void);

// pthread_atfork is in a static part of glibc, which would tie the shim to one version.
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library);

// find_cupti offers each libcupti to `try_library`, the likeliest first, until that returns nonzero.
void find_cupti(int (*try_library)(const char *path));
// find_word returns where the library that holds `code` keeps `value` among its variables, or null.
void *const *find_word(const void *code, const void *value);

// Each buffer costs the program up to 60 µs, and this holds some 600 launches.
enum { LOAN_BYTES = 1 << 17 };
struct loan;
// loan_begin makes an empty buffer for CUPTI, or returns null.
uint8_t *loan_begin(void);
// loan_end returns null for a buffer that is not ours. The caller frees both the loan and the buffer.
struct loan *loan_end(const uint8_t *buffer);
int loan_was_read(const struct loan *loan, const void *record);
size_t loans_count(void);
// loans_copy_news takes the loans in turn. It copies records of one into LOAN_BYTES of room, and returns how much. It gives
// each at most twice: unfinished, and finished. `record_bytes` is the size of each kind, or 0 where that is not known.
size_t loans_copy_news(const uint16_t *record_bytes, uint8_t *news);
