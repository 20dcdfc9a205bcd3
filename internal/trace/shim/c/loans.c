// The buffers that CUPTI is filling. It returns one only when all of its work is done, so one long kernel would hide
// hundreds of finished ones. But it completes each record in place, and those can be read while the buffer is on loan.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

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
static struct loan *loans;  // in the order of their turns to be read
static _Atomic size_t count;

static void forget_parent(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  loans = NULL;
  count = 0;
}

__attribute__((constructor)) static void watch_forks(void) { __register_atfork(NULL, NULL, forget_parent, NULL); }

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
  *link_to(NULL) = loan, count++;
  pthread_mutex_unlock(&lock);
  return buffer;
}

struct loan *loan_end(const uint8_t *buffer) {
  pthread_mutex_lock(&lock);
  struct loan **link = link_to(buffer), *loan = *link;
  if (loan) *link = loan->next, count--;
  pthread_mutex_unlock(&lock);
  return loan;
}

int loan_was_read(const struct loan *loan, const void *record) { return holds(loan->was_read, (const uint8_t *)record - loan->buffer); }

size_t loans_count(void) { return count; }

// The kernel does the reading, so that a buffer which that profiler has just freed gives an error and no fault.
static int copy_unread(const struct loan *loan, uint8_t *copy) {
  size_t bytes = LOAN_BYTES - loan->first_unread;
  struct iovec to = {copy + loan->first_unread, bytes}, from = {loan->buffer + loan->first_unread, bytes};
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)bytes;
}

// A copy is made in no fixed order, so only a record that was finished in one copy is sure to be whole in the next.
static size_t copy_news(struct loan *loan, const uint16_t *record_bytes, uint8_t *news) {
  static _Alignas(RECORD_ALIGNMENT) uint8_t earlier[LOAN_BYTES];
  if (!copy_unread(loan, earlier) || !copy_unread(loan, news)) return 0;
  size_t filled = 0;
  for (size_t at = loan->first_unread, bytes; at < LOAN_BYTES; at += bytes) {
    uint32_t marked = *(uint32_t *)(earlier + at), kind = marked & ~UNFINISHED;
    bytes = kind < KIND_COUNT ? record_bytes[kind] : 0;
    if (bytes == 0 || at + bytes > LOAN_BYTES) break;
    uint8_t *known = marked & UNFINISHED ? loan->was_read_unfinished : loan->was_read;
    if (!holds(known, at)) {
      memmove(news + filled, news + at, bytes);
      *(uint32_t *)(news + filled) = marked;
      filled += bytes;
      add(known, at);
    }
    if (marked == kind && at == loan->first_unread) loan->first_unread += bytes;
  }
  return filled;
}

size_t loans_copy_news(const uint16_t *record_bytes, uint8_t *news) {
  size_t filled = 0;
  pthread_mutex_lock(&lock);
  struct loan *loan = loans;
  if (loan) {
    loans = loan->next, loan->next = NULL;
    *link_to(NULL) = loan;
    filled = copy_news(loan, record_bytes, news);
  }
  pthread_mutex_unlock(&lock);
  return filled;
}
