// What the hardware suite needs beyond the reference workloads. Usage: features MODE [COUNT]
#include <cooperative_groups.h>
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "common.cuh"

__global__ void tick() {}
__global__ void tock() {}
__global__ void wait_ns(unsigned long long duration) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < duration);
}
__global__ void touch(char* bytes) { bytes[blockIdx.x * size_t{4096}] += 1; }
__global__ void spill(float* out, int index) {
  float values[256];
  for (int i = 0; i < 256; ++i) values[i] = out[i];
  values[index] = 0;
  *out = values[index + 1];
}

__global__ void chase(const int* zeros, int links, int* out) {
  int at = 0;
  for (int i = 0; i < links; ++i) at += 64 + __ldcg(zeros + at);
  *out = at;
}

static void chase_through_l2() {
  constexpr int kLinks = 4096;
  int *zeros, *out;
  CHECK(cudaMalloc(&zeros, kLinks * 64 * sizeof(int)));
  CHECK(cudaMalloc(&out, 256 << 20));  // a copy of this much empties the caches
  CHECK(cudaMemset(zeros, 0, kLinks * 64 * sizeof(int)));
  for (int i = 0; i < 4; ++i) chase<<<1, 1>>>(zeros, kLinks, out);
  CHECK(cudaDeviceSynchronize());
}

// Reads `bytes` from DRAM in each pass, and then idles.
template <int kPasses>
__global__ void sweep(const int4* zeros, size_t bytes, int idle_us, int* out) {
  int sum = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes / sizeof(int4); i += gridDim.x * blockDim.x) {
      const int4 four = __ldcs(zeros + i);
      sum += four.x + four.y + four.z + four.w;
    }
    cooperative_groups::this_grid().sync();  // or blocks that lag would find the others' data in L2
  }
  for (int i = 0; i < idle_us; ++i) __nanosleep(1000);
  if (sum != 0) *out = sum;
}

// One kernel is far longer than the finest burst of live samples, and does its reading in one part of its time.
static void sweep_for(int duration_s) {
  size_t bytes = size_t{1} << 30;
  int4* zeros;
  CHECK(cudaMalloc(&zeros, bytes));
  CHECK(cudaMemset(zeros, 0, bytes));
  int idle_us = 0;
  void* arguments[] = {&zeros, &bytes, &idle_us, &zeros};
  for (const double start = seconds(); seconds() < start + duration_s;) {
    idle_us = 5000;
    CHECK(cudaLaunchCooperativeKernel(sweep<32>, 128, 1024, arguments));
    idle_us = 0;
    for (int i = 0; i < 10; ++i) CHECK(cudaLaunchCooperativeKernel(sweep<1>, 128, 1024, arguments));
    CHECK(cudaDeviceSynchronize());
  }
}

static void time_with_events() {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  for (int i = 0; i < 6; ++i) {
    CHECK(cudaEventRecord(start));
    wait_ns<<<1, 1>>>(10'000'000);
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float ms = 0;
    CHECK(cudaEventElapsedTime(&ms, start, end));
    std::printf("%.0f\n", ms * 1e6);
  }
}

static void use_everything() {
  nvtxRangePushA("before CUDA");
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  nvtxRangePop();
  nvtxNameCudaStreamA(stream, "uploads");
  nvtxNameOsThreadA(syscall(SYS_gettid), "boss");
  nvtxMarkA("moment");
  float *device, *pinned, pageable[1024] = {};
  CHECK(cudaMalloc(&device, 1 << 20));
  CHECK(cudaMallocHost(&pinned, 1 << 16));
  CHECK(cudaMemcpyAsync(device, pinned, 1 << 16, cudaMemcpyHostToDevice, stream));
  CHECK(cudaMemsetAsync(device, 0, 1 << 18, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaMemcpy(pageable, device, 4096, cudaMemcpyDeviceToHost));
  spill<<<dim3(2, 3, 4), dim3(8, 4, 2), 2048>>>(device, 5);
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, spill));
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  std::printf("%d %zu %d\n", attributes.numRegs, attributes.localSizeBytes, properties.multiProcessorCount);
  if (properties.clusterLaunch) {
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config{4, 32, 0, nullptr, &cluster, 1};
    CHECK(cudaLaunchKernelEx(&config, tock));
  }
  CHECK(cudaFree(device));
}

static long resident_kib() {
  long pages = 0;
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  if (std::fscanf(file, "%*d %ld", &pages) != 1) std::exit(70);
  std::fclose(file);
  return pages * (getpagesize() / 1024);
}

// A graph of 100 kernels. Prints the resident memory after each tenth of the launches.
static void replay_graph(int launches) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  {
    Range outer("model");
    for (int i = 0; i < 99; ++i) tick<<<1, 1, 0, stream>>>();
    Range inner("head");
    tock<<<1, 1, 0, stream>>>();
  }
  CHECK(cudaStreamEndCapture(stream, &graph));
  Range later("instantiate");
  CHECK(cudaGraphInstantiate(&instance, graph));
  CHECK(cudaGraphDestroy(graph));
  for (int i = 1; i <= launches; ++i) {
    CHECK(cudaGraphLaunch(instance, stream));
    if (i % (launches / 10) == 0) std::printf("%ld\n", resident_kib());
  }
  CHECK(cudaStreamSynchronize(stream));
}

// For three seconds: a tick and a graph of two tocks each 2 ms.
static void replay_paced() {
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 2; ++i) tock<<<1, 1, 0, cudaStreamPerThread>>>();
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  CHECK(cudaGraphInstantiate(&instance, graph));
  for (const double start = seconds(); seconds() - start < 3; usleep(2000)) {
    tick<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK(cudaGraphLaunch(instance, cudaStreamPerThread));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  }
}

// For 2.5 s, ticks through the runtime and tocks through the driver, with a getter between them.
static void launch_both_ways() {
  cudaFunction_t function;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(tock)));
  const auto launch =
      reinterpret_cast<decltype(&cuLaunchKernel)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
  for (const double start = seconds(); seconds() - start < 2.5;) {
    for (int i = 0, device; i < 20; ++i) {
      tick<<<1, 1>>>();
      CHECK(cudaGetDevice(&device));
      if (launch(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr) != CUDA_SUCCESS) std::exit(1);
    }
    CHECK(cudaDeviceSynchronize());
  }
}

// Ten ticks, a kernel of a minute, and beside it tocks that finish. The process is killed 2 s after the last.
static void work_beside_a_long_kernel(int tocks) {
  cudaStream_t stuck, free;
  CHECK(cudaStreamCreate(&stuck));
  CHECK(cudaStreamCreate(&free));
  cudaFuncAttributes attributes;  // loading a kernel later would wait for the long one
  CHECK(cudaFuncGetAttributes(&attributes, tock));
  CHECK(cudaFuncGetAttributes(&attributes, wait_ns));
  for (int i = 0; i < 10; ++i) tick<<<1, 1, 0, stuck>>>();
  wait_ns<<<1, 1, 0, stuck>>>(60'000'000'000);
  for (int i = 0; i < tocks; ++i) tock<<<1, 1, 0, free>>>();
  CHECK(cudaStreamSynchronize(free));
  sleep(2);
  raise(SIGKILL);
}

static void migrate() {
  constexpr size_t kBytes = 16 << 20;
  char* bytes;
  CHECK(cudaMallocManaged(&bytes, kBytes));
  std::memset(bytes, 1, kBytes);
  touch<<<kBytes / 4096, 1>>>(bytes);
  CHECK(cudaDeviceSynchronize());
  std::memset(bytes, 2, kBytes);
  CHECK(cudaFree(bytes));
}

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string mode = argc > 1 ? argv[1] : "";
  const int count = argc > 2 ? std::atoi(argv[2]) : 0;
  if (mode == "events") {
    time_with_events();
  } else if (mode == "everything") {
    use_everything();
  } else if (mode == "graph") {
    replay_graph(count);
  } else if (mode == "paced-graph") {
    replay_paced();
  } else if (mode == "both-ways") {
    launch_both_ways();
  } else if (mode == "chase") {
    chase_through_l2();
  } else if (mode == "sweep") {
    sweep_for(count);
  } else if (mode == "migrate") {
    migrate();
  } else if (mode == "long-kernel") {  // it outlasts several flushes, with finished work in its buffer
    for (int i = 0; i < 100; ++i) tick<<<1, 1>>>();
    wait_ns<<<1, 1>>>(2'500'000'000);
    for (int i = 0; i < 100; ++i) tock<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
  } else if (mode == "beside") {
    work_beside_a_long_kernel(count);
  } else if (mode == "exec") {
    for (int i = 0; i < 100; ++i) tick<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    execv(argv[2], argv + 2);
  } else if (mode == "paced") {  // a launch each 10 ms, the middle third of them inside a range
    for (int i = 0; i < count; ++i) {
      if (i == count / 3) nvtxRangePushA("middle");
      if (i == count / 3 * 2) nvtxRangePop();
      tick<<<1, 1>>>();
      CHECK(cudaDeviceSynchronize());
      if (i == 0) std::printf("ready\n");
      usleep(10'000);
    }
  } else {
    return 64;
  }
}
