// Stands for a CUDA program, with the driver and NVTX that load tools into it. Its arguments are its script; ../../traced.go lists the words.
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>

namespace {

void* cupti;
int (*deliver)(const void*);
uint32_t device, stream = 7, blocks = 100, threads = 256, registers = 32, shared_bytes;
std::map<uint32_t, uint64_t> busy_until;
void* nvtx[6][16];

uint64_t now_ns() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

void* tool(const char* variable, const char* entry) {
  void* library = getenv(variable) ? dlopen(getenv(variable), RTLD_NOW) : nullptr;
  return library ? dlsym(library, entry) : nullptr;
}

void start_cuda() {
  static bool is_started;
  if (std::exchange(is_started, true)) return;
  dlopen("libcuda.so.1", RTLD_NOW);
  if (auto initialize = (int (*)())tool("CUDA_INJECTION64_PATH", "InitializeInjection")) initialize();
  if ((cupti = dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD))) {
    deliver = (decltype(deliver))dlsym(cupti, "simRecord");
    ((int (*)())dlsym(cupti, "simInitFinished"))();
  }
}

template <class Function>
Function* nvtx_function(int module, int place) {
  struct Callbacks {
    size_t size;
    int (*get)(int, void****, unsigned*);
  };
  static Callbacks callbacks = {sizeof callbacks, [](int module, void**** table, unsigned* count) {
    static void** places[6][16];
    for (int i = 1; i < 16; i++) places[module][i] = &nvtx[module][i];
    return *table = places[module], *count = 16, 1;
  }};
  static auto initialize = (int (*)(Callbacks * (*)(uint32_t))) tool("NVTX_INJECTION64_PATH", "InitializeInjectionNvtx2");
  [[maybe_unused]] static bool is_attached = initialize && initialize([](uint32_t) { return &callbacks; });
  return (Function*)nvtx[module][place];
}

// A record, by the byte offsets of NVIDIA's header.
struct Record {
  alignas(8) uint8_t bytes[216] = {};
  explicit Record(uint32_t kind) { start_cuda(), at(0, kind); }
  template <class Value>
  Record& at(int offset, Value value) {
    return memcpy(bytes + offset, &value, sizeof value), *this;
  }
  Record& lasting(int offset, uint64_t ns) {
    uint64_t start = std::max(now_ns(), busy_until[stream]);
    return at(offset, start).at(offset + 8, busy_until[stream] = start + ns);
  }
  void send() {
    if (deliver) deliver(bytes);
  }
};

void kernel(const char* name, uint64_t ns, bool is_finished = true) {
  Record(is_finished ? 10 : 0x8000000a).at(6, uint16_t(registers)).lasting(16, ns).at(40, device).at(48, stream).at(52, blocks).at(56, 1).at(60, 1)
      .at(64, threads).at(68, 1).at(72, 1).at(80, shared_bytes).at(104, name).send();
}

// A profiler in the program, which frees whatever buffer it is given, and says how many records that held.
void take_over() {
  auto lend = [](uint8_t** buffer, size_t* size, size_t* most) { *buffer = (uint8_t*)malloc(*size = 1 << 20), *most = 0; };
  auto take = [](void*, uint32_t, uint8_t* buffer, size_t, size_t filled) { printf("profiled %zu\n", filled / sizeof(Record)), free(buffer); };
  ((int (*)(decltype(+lend), decltype(+take)))dlsym(cupti, "cuptiActivityRegisterCallbacks"))(lend, take);
}

struct Attributes {
  uint32_t before[8], type;
  const void* message;
};

}  // namespace

int main(int, char** word) {
  setlinebuf(stdout);
  auto text = [&] { return *++word; };
  auto number = [&] { return strtoull(text(), nullptr, 0); };
  char** loop = nullptr;
  uint64_t laps = 0, range = 0;
  while (*++word) {
    std::string verb = *word;
    if (verb == "kernel") {
      const char* name = text();
      for (uint64_t count = number(), ns = number(); count > 0; count--) kernel(name, ns);
    } else if (verb == "begin") {
      kernel(text(), 1000, false);
    } else if (verb == "finish") {
      ((int (*)())dlsym(cupti, "simFinish"))();
    } else if (verb == "profile") {
      take_over();
    } else if (verb == "flush") {
      ((int (*)(uint32_t))dlsym(cupti, "cuptiActivityFlushAll"))(0);
    } else if (verb == "copy" || verb == "memset") {
      uint8_t direction = verb == "copy" ? number() : 0;
      uint64_t bytes = number();
      Record(verb == "memset" ? 2 : direction == 10 ? 22 : 1).at(4, direction).at(8, bytes).lasting(16, number()).at(32, device).at(40, stream).send();
    } else if (verb == "unified") {
      uint32_t counter = number();
      Record(25).at(4, counter).at(8, number()).lasting(16, 1000).at(40, device).at(44, device).send();
    } else if (verb == "call") {
      uint64_t ns = number();
      for (int kind : {4, 5}) Record(kind).lasting(8, ns).at(28, gettid()).send();
    } else if (verb == "lose") {
      if (start_cuda(); deliver) deliver(nullptr);
    } else if (verb == "shape") {
      blocks = number(), threads = number(), registers = number(), shared_bytes = number();
    } else if (verb == "device" || verb == "stream") {
      (verb == "device" ? device : stream) = number();
    } else if (verb == "push") {
      if (auto* name = text(); auto* push = nvtx_function<int(const char*)>(1, 9)) push(name);
    } else if (verb == "pop") {
      if (auto* pop = nvtx_function<int()>(1, 11)) pop();
    } else if (verb == "start") {
      if (auto* name = text(); auto* enrol = nvtx_function<void*(void*, const char*)>(5, 10)) {
        Attributes registered = {{}, 3, enrol(nullptr, name)};
        range = nvtx_function<uint64_t(void*, void*)>(5, 2)(nullptr, &registered);
      }
    } else if (verb == "end") {
      if (auto* end = nvtx_function<void(void*, uint64_t)>(5, 3)) end(nullptr, range);
    } else if (verb == "load") {
      dlopen(text(), RTLD_NOW);
    } else if (verb == "say") {
      puts(text());
    } else if (verb == "sleep") {
      usleep(1000 * number());
    } else if (verb == "await") {
      for (const char* path = text(); access(path, F_OK) != 0;) usleep(5000);
    } else if (verb == "touch") {
      fclose(fopen(text(), "w"));
    } else if (verb == "repeat") {
      laps = number(), loop = word;
    } else if (verb == "again") {
      if (--laps > 0) word = loop;
    } else if (verb == "fork") {
      if (fork() > 0) return wait(nullptr), 0;
    } else if (verb == "crash") {
      raise(SIGKILL);
    } else if (verb == "exit") {
      return number();
    } else {
      return fprintf(stderr, "no such word: %s\n", *word), 99;
    }
  }
}
