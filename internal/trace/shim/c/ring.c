// The way to the recorder: a ring in shared memory. A recorder that is slow or dead
// cannot hold up the program, and what a crashed program wrote can still be read.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

enum { RING_RECORDS = 1 << 18, NAME_SLOTS = 1 << 13, MAX_NAME_BYTES = 1 << 14, CLOSE_ON_EXEC = 1 };

struct ring {
  uint64_t written, dropped, is_withholding, pid;
  _Alignas(64) uint64_t read;  // the only field that the recorder writes
  _Alignas(64) struct record records[RING_RECORDS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ring *ring;
static int has_tried, has_gap;
static uint64_t sent_names[NAME_SLOTS];  // the hash of the name that the recorder has in each slot

uint64_t monotonic_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// A forked child gets a ring of its own if it has anything to say.
static void forget_parent(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  ring = NULL;
  has_tried = has_gap = 0;
  memset(sent_names, 0, sizeof sent_names);
}

__attribute__((constructor)) static void watch_forks(void) { __register_atfork(NULL, NULL, forget_parent, NULL); }

// hand_over leaves the socket open and never uses it again: its closing tells that the process is gone.
static int hand_over(int memory, const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory)] = {0};
  struct iovec byte = {"", 1};
  struct msghdr message = {.msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
  *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof memory), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &memory, sizeof memory);

  int link = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (link < 0) return 0;
  if (connect(link, (struct sockaddr *)&address, sizeof address) == 0 && sendmsg(link, &message, MSG_NOSIGNAL) == 1) return 1;
  close(link);
  return 0;
}

static void open_locked(void) {
  if (has_tried) return;
  has_tried = 1;
  const char *path = getenv("GPUDYNO_TRACE_SOCKET");
  int memory = path ? syscall(SYS_memfd_create, "gpudyno", CLOSE_ON_EXEC) : -1;
  if (memory < 0) return;
  struct ring *shared = MAP_FAILED;
  if (ftruncate(memory, sizeof *ring) == 0) shared = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  if (shared != MAP_FAILED) {
    shared->pid = getpid();
    if (hand_over(memory, path)) {
      ring = shared;
    } else {
      munmap(shared, sizeof *ring);
    }
  }
  close(memory);
}

int ring_open(void) {
  pthread_mutex_lock(&lock);
  open_locked();
  pthread_mutex_unlock(&lock);
  return ring != NULL;
}

// Names are told apart by content, since the program may reuse a string's memory.
static uint64_t hash_of(const char *text, size_t length) {
  uint64_t hash = length + 1;
  for (size_t at = 0; at < length; at += sizeof hash) {
    uint64_t word = 0;
    if (length - at >= sizeof word) {
      memcpy(&word, text + at, sizeof word);
    } else {
      memcpy(&word, text + at, length - at);
    }
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

static void put_locked(struct record record, const char *name, size_t length, uint64_t hash) {
  int is_new_name = name && sent_names[record.name] != hash;
  uint64_t at = ring->written, most_needed = 4 + (is_new_name ? length / sizeof record : 0);
  int is_full = at + most_needed - __atomic_load_n(&ring->read, __ATOMIC_ACQUIRE) > RING_RECORDS;
  if (record.kind == RECORD_QUEUED && (is_full || !is_new_name)) return;
  if (is_full) {
    ring_count_dropped(1);
    has_gap = 1;
    return;
  }
  if (has_gap) ring->records[at++ % RING_RECORDS] = (struct record){.kind = RECORD_GAP};
  has_gap = 0;
  if (is_new_name) {
    sent_names[record.name] = hash;
    ring->records[at++ % RING_RECORDS] = (struct record){.kind = RECORD_TEXT, .name = record.name, .amount = length};
    for (size_t done = 0; done < length; done += sizeof record) {
      memcpy(&ring->records[at++ % RING_RECORDS], name + done, length - done < sizeof record ? length - done : sizeof record);
    }
  }
  ring->records[at++ % RING_RECORDS] = record;
  __atomic_store_n(&ring->written, at, __ATOMIC_RELEASE);
}

void ring_put(struct record record, const char *name) {
  size_t length = name ? strnlen(name, MAX_NAME_BYTES) : 0;
  uint64_t hash = hash_of(name, length);
  if (name) record.name = hash % NAME_SLOTS;
  pthread_mutex_lock(&lock);
  open_locked();
  if (ring) put_locked(record, name, length, hash);
  pthread_mutex_unlock(&lock);
}

void ring_count_dropped(uint64_t records) {
  if (ring) __atomic_fetch_add(&ring->dropped, records, __ATOMIC_RELAXED);
}

void ring_set_withholding(int is_withholding) {
  if (ring) __atomic_store_n(&ring->is_withholding, is_withholding, __ATOMIC_RELEASE);
}
