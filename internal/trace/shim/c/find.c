// Where libcupti may be, and a place within it. The program's own copy comes first: it suits its CUDA, and
// another one of the same name would be taken for it if the program loads it later.
#define _GNU_SOURCE
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

// Patterns for glob, or empty. They are gathered first, since dlopen must not be called under dl_iterate_phdr.
struct places {
  char loaded[PATH_MAX], wheels[PATH_MAX], beside_runtime[PATH_MAX];
};

static void place(char *pattern, const char *path, const char *end, const char *rest) {
  if (end && !*pattern) snprintf(pattern, PATH_MAX, "%.*s%s", (int)(end - path), path, rest);
}

static int note_places(struct dl_phdr_info *object, size_t size, void *found) {
  struct places *places = found;
  const char *path = object->dlpi_name ? object->dlpi_name : "";
  if (strstr(path, "/libcupti.so") || strstr(path, "/libcupti-")) snprintf(places->loaded, PATH_MAX, "%s", path);
  place(places->wheels, path, strstr(path, "-packages/"), "-packages/nvidia/*/lib/libcupti.so*");
  place(places->beside_runtime, path, strstr(path, "/libcudart.so"), "/{.,../extras/CUPTI/lib64}/libcupti.so*");
  return 0;
}

static int try_pattern(const char *pattern, int (*try_library)(const char *)) {
  glob_t found;
  if (!*pattern || glob(pattern, GLOB_BRACE, NULL, &found) != 0) return 0;
  int is_taken = 0;
  for (size_t i = found.gl_pathc; i > 0 && !is_taken; i--) is_taken = try_library(found.gl_pathv[i - 1]);  // newest first
  globfree(&found);
  return is_taken;
}

void find_cupti(int (*try_library)(const char *path)) {
  static struct places places;
  dl_iterate_phdr(note_places, &places);
  if (*places.loaded) return (void)try_library(places.loaded);  // two copies in one process do not work
  if (try_pattern(places.wheels, try_library) || try_pattern(places.beside_runtime, try_library)) return;

  const char *installs = getenv("GPUDYNO_TRACE_CUPTI");
  char *patterns = strdup(installs ? installs : ""), *rest = patterns;
  for (int is_taken = 0; rest && !is_taken;) is_taken = try_pattern(strsep(&rest, ":"), try_library);
  free(patterns);
}

struct search {
  const void *code, *value;
  void *const *found;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
  struct search *search = data;
  const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
  int holds_code = 0;
  for (const ElfW(Phdr) *part = first; part < end; part++) {
    holds_code |= part->p_type == PT_LOAD && (uintptr_t)search->code - object->dlpi_addr - part->p_vaddr < part->p_memsz;
  }
  for (const ElfW(Phdr) *part = first; holds_code && part < end; part++) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_W)) continue;
    uintptr_t start = object->dlpi_addr + part->p_vaddr;
    for (void *const *word = (void *)(start & -sizeof *word); (uintptr_t)(word + 1) <= start + part->p_memsz; word++) {
      if (*word == search->value) return search->found = word, 1;
    }
  }
  return holds_code;
}

void *const *find_word(const void *code, const void *value) {
  struct search search = {code, value, NULL};
  dl_iterate_phdr(search_object, &search);
  return search.found;
}
