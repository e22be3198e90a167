// Programs that replay can hang or corrupt. Usage: replay_traps MODE [ROUNDS]. Each prints "ok" if it came through whole.
#include <cuda.h>
#include <dlfcn.h>

#include <atomic>
#include <string>
#include <thread>

#include "common.cuh"

constexpr int kCount = 1 << 22;
__device__ int module_counter;

__global__ void bump(int* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void bump_module_counter() { ++module_counter; }
__global__ void await(volatile int* flag, int value) {
  while (*flag < value) {}
}
__global__ void signal_flag(volatile int* flag, int value) { *flag = value; }

static int* zeroed(size_t count) {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, count * sizeof(int)));
  CHECK(cudaMemset(data, 0, count * sizeof(int)));
  CHECK(cudaDeviceSynchronize());
  return data;
}

static int first_of(const int* device) {
  int value = 0;
  CHECK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDefault));
  return value;
}

// Through the driver, with all arguments in one buffer.
static void launch_await_packed(int* flag, int value) {
  struct {
    int* flag;
    int value;
  } arguments{flag, value};
  size_t size = sizeof flag + sizeof value;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  cudaFunction_t function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(await)));
  const auto launch = reinterpret_cast<decltype(&cuLaunchKernel)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"));
  if (launch(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra) != CUDA_SUCCESS) std::exit(1);
}

// The kernel waits for a flag that the host sets only once the launch has returned.
static bool host_flag(int rounds, bool packed) {
  int* flag = nullptr;
  CHECK(cudaHostAlloc(&flag, sizeof(int), cudaHostAllocMapped));
  *flag = 0;
  int* data = zeroed(kCount);
  for (int round = 1; round <= rounds; ++round) {
    if (packed) {
      launch_await_packed(flag, round);
    } else {
      await<<<1, 1>>>(flag, round);
    }
    *static_cast<volatile int*>(flag) = round;
    bump<<<kCount / 256, 256>>>(data);
    CHECK(cudaDeviceSynchronize());
  }
  return first_of(data) == rounds;
}

// The kernel waits for one that is launched after it, on another stream.
static bool two_streams(int rounds) {
  cudaStream_t first, second;
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  int *flag = zeroed(1), *data = zeroed(kCount);
  cudaFuncAttributes attributes;  // loads it now, since loading waits for an idle GPU
  CHECK(cudaFuncGetAttributes(&attributes, signal_flag));
  for (int round = 1; round <= rounds; ++round) {
    await<<<1, 1, 0, first>>>(flag, round);
    signal_flag<<<1, 1, 0, second>>>(flag, round);
    CHECK(cudaDeviceSynchronize());
    bump<<<kCount / 256, 256, 0, first>>>(data);
    CHECK(cudaDeviceSynchronize());
  }
  return first_of(data) == rounds;
}

// State in a module's variable, in managed memory and in a stream-ordered pool.
static bool other_memory(int rounds) {
  int *managed = nullptr, *pooled = nullptr;
  CHECK(cudaMallocManaged(&managed, kCount * sizeof(int)));
  std::memset(managed, 0, kCount * sizeof(int));
  CHECK(cudaMallocAsync(&pooled, kCount * sizeof(int), nullptr));
  CHECK(cudaMemsetAsync(pooled, 0, kCount * sizeof(int)));
  for (int round = 0; round < rounds; ++round) {
    bump_module_counter<<<1, 1>>>();
    bump<<<kCount / 256, 256>>>(managed);
    bump<<<kCount / 128, 128>>>(pooled);
  }
  int counter = 0;
  CHECK(cudaMemcpyFromSymbol(&counter, module_counter, sizeof counter));
  std::fprintf(stderr, "module %d managed %d pooled %d\n", counter, managed[kCount - 1], first_of(pooled));
  return counter == rounds && managed[kCount - 1] == rounds && first_of(pooled) == rounds;
}

// Other threads write to pinned memory and copy to the GPU meanwhile, as a data loader does. Neither may be undone.
static bool other_threads(int rounds) {
  long* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, 1 << 20));
  int *data = zeroed(kCount), *copied = zeroed(1);
  std::atomic<bool> done = false;
  long writes_undone = 0, copies_undone = 0;
  std::thread writer([&] {
    volatile long& cell = *pinned;
    cell = 0;
    for (long i = 0; !done; cell = ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      writes_undone += cell != i;
    }
  });
  std::thread copier([&] {
    for (int i = 1; !done; ++i) {
      CHECK(cudaMemcpy(copied, &i, sizeof i, cudaMemcpyHostToDevice));
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      copies_undone += first_of(copied) != i;
    }
  });
  for (int round = 0; round < rounds; ++round) {
    for (int block : {64, 128, 256}) bump<<<kCount / block, block>>>(data);
    CHECK(cudaDeviceSynchronize());
  }
  done = true;
  writer.join();
  copier.join();
  std::fprintf(stderr, "writes undone %ld copies undone %ld\n", writes_undone, copies_undone);
  return writes_undone == 0 && copies_undone == 0 && first_of(data) == 3 * rounds;
}

// A loader fills a pinned batch of its own after a while, by which time a replay would be under way.
static bool late_loader(int rounds) {
  int* data = zeroed(kCount);
  std::atomic<int*> batch = nullptr;
  std::thread loader([&] {
    int* pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, 1 << 20));
    *pinned = 0;
    batch = pinned;
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    *pinned = 1;
  });
  while (batch == nullptr) std::this_thread::yield();
  for (int round = 0; round < rounds; ++round) {
    for (int block : {64, 128, 256}) bump<<<kCount / block, block>>>(data);
  }
  loader.join();
  return *batch == 1 && first_of(data) == 3 * rounds;
}

// A graph is captured and launched between plain launches, and the device is then reset.
static bool graph_and_reset(int rounds) {
  bool right = true;
  for (int life = 0; life < 2; ++life) {
    int* data = zeroed(kCount);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance = nullptr;
    CHECK(cudaStreamCreate(&stream));
    for (int round = 0; round < rounds; ++round) {
      bump<<<kCount / 256, 256, 0, stream>>>(data);
      if (round == rounds / 8) {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        bump<<<1, 32, 0, stream>>>(data);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&instance, graph));
      }
      if (instance) CHECK(cudaGraphLaunch(instance, stream));
    }
    right &= first_of(data) == 2 * rounds - rounds / 8;
    CHECK(cudaDeviceReset());
  }
  return right;
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  const int rounds = argc > 2 ? std::atoi(argv[2]) : 16;
  const bool right = mode == "host-flag"         ? host_flag(rounds, false)
                     : mode == "packed-flag"     ? host_flag(rounds, true)
                     : mode == "two-streams"     ? two_streams(rounds)
                     : mode == "other-memory"    ? other_memory(rounds)
                     : mode == "other-threads"   ? other_threads(rounds)
                     : mode == "late-loader"     ? late_loader(rounds)
                     : mode == "graph-and-reset" ? graph_and_reset(rounds)
                                                 : false;
  std::puts(right ? "ok" : "wrong");
  return right ? 0 : 1;
}
