// Work to be traced. main says how to pick it.
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

using Clock = std::chrono::system_clock;
static double now() { return std::chrono::duration<double>(Clock::now().time_since_epoch()).count(); }

#define CHECK(call) \
  if (cudaError_t failure = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(failure)), exit(1)

__global__ void tiny() {}

__global__ void saxpy(int n, float a, const float* x, float* y) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] += a * x[i];
}

template <int Values>
__global__ void polynomial(float* out, int steps) {
  extern __shared__ float staged[];
  float v[Values], sum = 0;
  for (int i = 0; i < Values; i++) v[i] = threadIdx.x + i;
  for (int step = 0; step < steps; step++)
    for (int i = 0; i < Values; i++) v[i] = v[i] * 0.999f + v[(i + 1) % Values] * 0.001f;
  for (int i = 0; i < Values; i++) sum += v[i];
  staged[threadIdx.x] = sum;
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void spin(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}

template <int Number>
__global__ void mark() {}

template <int Values>
static void run_polynomial(float* out, int threads, int shared_bytes, cudaStream_t stream, bool tell) {
  polynomial<Values><<<1024, threads, shared_bytes, stream>>>(out, 400);
  int blocks, most_threads;
  if (!tell) return;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, polynomial<Values>, threads, shared_bytes));
  CHECK(cudaDeviceGetAttribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  printf("occupancy polynomial<%d> %g\n", Values, 100.0 * blocks * threads / most_threads);
}

template <class Launches>
static cudaGraphExec_t captured(cudaStream_t stream, Launches launch) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  return ready;
}

// A little of everything: two streams, copies, a graph, unified memory and ranges.
static void mixed(int rounds) {
  const int n = 1 << 24;
  float *host, *x, *y, *managed;
  cudaStream_t compute, transfer;
  CHECK(cudaMallocHost(&host, n * sizeof *host));
  CHECK(cudaMalloc(&x, n * sizeof *x));
  CHECK(cudaMalloc(&y, n * sizeof *y));
  CHECK(cudaMallocManaged(&managed, n * sizeof *managed));
  CHECK(cudaStreamCreate(&compute));
  CHECK(cudaStreamCreate(&transfer));
  for (int i = 0; i < n; i++) host[i] = managed[i] = i % 7;
  saxpy<<<n / 256, 256>>>(n, 2, managed, managed);
  CHECK(cudaDeviceSynchronize());
  printf("first managed value %g\n", managed[1]);

  cudaGraphExec_t ready = captured(compute, [&] {
    for (int i = 0; i < 4; i++) saxpy<<<n / 256, 256, 0, compute>>>(n, 0.5f, y, y);
  });

  nvtxRangePushA("all rounds");
  for (int round = 0; round < rounds; round++) {
    nvtxRangePushA("round");
    CHECK(cudaMemcpyAsync(x, host, n * sizeof *x, cudaMemcpyHostToDevice, transfer));
    CHECK(cudaMemsetAsync(y, 0, n * sizeof *y, compute));
    run_polynomial<8>(y, 96, 384, compute, round == 0);
    run_polynomial<64>(y, 256, 1024, compute, round == 0);
    run_polynomial<4>(y, 128, 40 << 10, compute, round == 0);
    CHECK(cudaGraphLaunch(ready, compute));
    CHECK(cudaMemcpyAsync(host, x, n / 8 * sizeof *x, cudaMemcpyDeviceToHost, transfer));
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();
  }
  nvtxRangePop();
}

// Each mark is a kernel not seen before, between other work. The time at which it ended is printed.
template <int Number>
static void marked(void (*before)(), void (*after)()) {
  cudaEvent_t done;
  cudaFuncAttributes loaded;  // since loading a kernel at its launch waits for the queue to drain
  CHECK(cudaFuncGetAttributes(&loaded, mark<Number>));
  CHECK(cudaEventCreate(&done));
  before();
  mark<Number><<<1, 1>>>();
  CHECK(cudaEventRecord(done));
  std::thread waiter([=] {
    cudaEventSynchronize(done);
    fprintf(stderr, "ended %d at %.4f\n", Number, now());
  });
  after(), after();
  waiter.join();
  CHECK(cudaDeviceSynchronize());
  usleep(100000);  // so that the next scene does not hold this one up
}

static const long long CYCLES_IN_5_MS = 10000000;  // roughly

static void storm() {
  for (double start = now(); now() - start < 0.3;) tiny<<<1, 1>>>();
}

static void queue() {
  for (int i = 0; i < 60; i++) spin<<<1, 1>>>(CYCLES_IN_5_MS);
}

static void idle() { usleep(300000); }

static void second() { spin<<<1, 1>>>(200 * CYCLES_IN_5_MS); }

static void second_aside() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  spin<<<1, 1, 0, stream>>>(200 * CYCLES_IN_5_MS);
}

// trace_live.go names the scenes, in this order.
static void latency() {
  marked<1>(idle, idle);
  marked<2>(queue, queue);
  marked<3>(storm, storm);
  marked<4>([] { storm(), queue(); }, queue);
  marked<5>(queue, second);
  marked<6>(second_aside, idle);
  marked<7>(queue, [] { second(), mark<0><<<1, 1>>>(); });
}

static void tell_memory() {
  long pages = 0;
  if (FILE* file = fopen("/proc/self/statm", "r"); file && fscanf(file, "%*d %ld", &pages)) fclose(file);
  printf("resident %ld\n", pages * getpagesize());
}

// 200,000 launches a second. They go in graphs, since one thread may not manage as many.
static void paced(int seconds) {
  const int in_graph = 100, per_second = 200000;
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  cudaGraphExec_t graph = captured(stream, [&] {
    for (int i = 0; i < in_graph; i++) tiny<<<1, 1, 0, stream>>>();
  });
  double start = now();
  for (long count = 0; count < long(seconds) * per_second; count += in_graph) {
    while (count > (now() - start) * per_second) {}
    if (count == seconds * per_second / 4) tell_memory();
    CHECK(cudaGraphLaunch(graph, stream));
  }
  CHECK(cudaDeviceSynchronize());
  tell_memory();
}

// The path of the libcupti that a tracer has loaded.
static void tell_cupti() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; getline(maps, line);)
    if (line.find("libcupti") != line.npos) return (void)puts(line.substr(line.find('/')).c_str());
}

// Usage: launches WORK [AMOUNT [TURNS PREFIX]]. With turns, it does the work each time that the file PREFIX.TURN.go appears.
int main(int count, char** arguments) {
  std::string work = arguments[1];
  int amount = count > 2 ? atoi(arguments[2]) : 1, turns = count > 4 ? atoi(arguments[3]) : 0;
  tiny<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  if (work == "paced") paced(amount);
  if (work == "latency") latency();
  if (work == "cupti") tell_cupti();
  auto file = [&](int turn, const char* ending) { return arguments[4] + ("." + std::to_string(turn)) + ending; };
  for (int turn = 0; turns > 0 && turn <= turns + 1; turn++) {
    while (access(file(turn, ".go").c_str(), F_OK) != 0) usleep(5000);
    double start = now();
    bool is_timed = turn >= 1 && turn <= turns;
    if (is_timed && work == "mixed") mixed(amount);
    for (int i = 0; is_timed && work == "tiny" && i < amount; i++) tiny<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    std::ofstream(file(turn, ".seconds")) << now() - start << '\n';
  }
}
