// The buffers that CUPTI is filling. It returns one only when all of its work is done, so one long kernel would hide
// hundreds of finished ones. But it completes each record in place, and those can be read while the buffer is on loan.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "shim.h"

enum { RECORD_ALIGNMENT = 8 };

// A bit for each place where a record can start.
typedef uint8_t places[LOAN_BYTES / RECORD_ALIGNMENT / 8];

static int holds(const places set, size_t at) { return set[at / RECORD_ALIGNMENT / 8] >> at / RECORD_ALIGNMENT % 8 & 1; }
static void add(places set, size_t at) { set[at / RECORD_ALIGNMENT / 8] |= 1 << at / RECORD_ALIGNMENT % 8; }

struct loan {
  struct loan *next;
  uint8_t *buffer;
  size_t first_unread;
  places was_read, was_read_unfinished;
};

// CUPTI lends and returns under locks of its own, so it must never be called under this one.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loan *loans;  // the oldest first

// link_to finds a buffer's place in the list, or else the list's end.
static struct loan **link_to(const uint8_t *buffer) {
  struct loan **link = &loans;
  while (*link && (*link)->buffer != buffer) link = &(*link)->next;
  return link;
}

// The buffer is a block of its own, since a profiler that displaces us may free it.
uint8_t *loan_begin(void) {
  struct loan *loan = calloc(1, sizeof *loan);
  uint8_t *buffer = loan ? calloc(1, LOAN_BYTES) : NULL;
  if (!buffer) return free(loan), NULL;
  loan->buffer = buffer;
  pthread_mutex_lock(&lock);
  *link_to(NULL) = loan;
  pthread_mutex_unlock(&lock);
  return buffer;
}

struct loan *loan_end(const uint8_t *buffer) {
  pthread_mutex_lock(&lock);
  struct loan **link = link_to(buffer), *loan = *link;
  if (loan) *link = loan->next;
  pthread_mutex_unlock(&lock);
  return loan;
}

int loan_was_read(const struct loan *loan, const void *record) { return holds(loan->was_read, (const uint8_t *)record - loan->buffer); }

static size_t copy_news(struct loan *loan, const uint16_t *record_bytes, uint8_t *copies, size_t filled) {
  for (size_t at = loan->first_unread, bytes; at < LOAN_BYTES; at += bytes) {
    uint32_t marked = __atomic_load_n((uint32_t *)(loan->buffer + at), __ATOMIC_ACQUIRE), kind = marked & ~UNFINISHED;
    bytes = kind < KIND_COUNT ? record_bytes[kind] : 0;
    if (bytes == 0 || at + bytes > LOAN_BYTES || filled + bytes > LOAN_BYTES) break;
    uint8_t *known = marked & UNFINISHED ? loan->was_read_unfinished : loan->was_read;
    if (!holds(known, at)) {
      memcpy(copies + filled, loan->buffer + at, bytes);
      *(uint32_t *)(copies + filled) = marked;  // it may have finished since
      filled += bytes;
      add(known, at);
    }
    if (marked == kind && at == loan->first_unread) loan->first_unread += bytes;
  }
  return filled;
}

size_t loans_copy_news(const uint16_t *record_bytes, uint8_t *copies) {
  size_t filled = 0;
  pthread_mutex_lock(&lock);
  for (struct loan *loan = loans; loan; loan = loan->next) filled = copy_news(loan, record_bytes, copies, filled);
  pthread_mutex_unlock(&lock);
  return filled;
}
