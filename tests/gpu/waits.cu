// Waits between streams, contexts and the host, mapped memory and graph updates. Usage: waits MODE
#include <cuda.h>

#include <string>

#include "common.cuh"

#define CHECK_DRIVER(call) CHECK(static_cast<cudaError_t>(call))

__global__ void produce(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
__global__ void consume() {}

static void between_streams() {
  cudaStream_t producer, consumer;
  cudaEvent_t done;
  CHECK(cudaStreamCreate(&producer));
  CHECK(cudaStreamCreate(&consumer));
  CHECK(cudaEventCreate(&done));
  for (int i = 0; i < 3; ++i) {
    produce<<<1, 1, 0, producer>>>(20'000'000);
    CHECK(cudaEventRecord(done, producer));
    CHECK(cudaStreamWaitEvent(consumer, done));
    cudaEventQuery(done);
    cudaStreamQuery(producer);
    CHECK(cudaEventSynchronize(done));
    consume<<<1, 1, 0, consumer>>>();
    CHECK(cudaStreamSynchronize(consumer));
  }
  consume<<<1, 1, 0, cudaStreamPerThread>>>();
  CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  CHECK(cudaDeviceSynchronize());
}

static void between_contexts() {
  CUcontext context;
  CUevent event;
  CUdevResource resource;
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUstream stream;
  CHECK_DRIVER(cuCtxGetCurrent(&context));
  CHECK_DRIVER(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  CHECK_DRIVER(cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
  CHECK_DRIVER(cuDevResourceGenerateDesc(&description, &resource, 1));
  CHECK_DRIVER(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK_DRIVER(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  CHECK_DRIVER(cuCtxRecordEvent(context, event));
  CHECK_DRIVER(cuGreenCtxWaitEvent(green, event));
  consume<<<1, 1, 0, stream>>>();
  CHECK_DRIVER(cuGreenCtxRecordEvent(green, event));
  CHECK_DRIVER(cuCtxWaitEvent(context, event));
  CHECK_DRIVER(cuStreamSynchronize(stream));
}

static void map_memory() {
  constexpr size_t kBytes = 6 << 20;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr address;
  CHECK_DRIVER(cuMemAddressReserve(&address, kBytes, 0, 0, 0));
  CHECK_DRIVER(cuMemCreate(&memory, kBytes, &properties, 0));
  CHECK_DRIVER(cuMemMap(address, kBytes, 0, memory, 0));
  CHECK_DRIVER(cuMemSetAccess(address, kBytes, &access, 1));
  CHECK_DRIVER(cuMemUnmap(address, kBytes));
  CHECK_DRIVER(cuMemRelease(memory));
}

static void update_graph(unsigned long long flags) {
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  consume<<<1, 1, 0, cudaStreamPerThread>>>();
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  CHECK(cudaGraphInstantiate(&instance, graph, flags));
  if (flags == 0) CHECK(cudaGraphExecUpdate(instance, graph, &result));
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  CHECK(cudaFree(nullptr));
  if (mode == "streams") {
    between_streams();
  } else if (mode == "contexts") {
    between_contexts();
  } else if (mode == "map-and-update") {
    map_memory();
    update_graph(0);
  } else if (mode == "device-graph") {
    update_graph(cudaGraphInstantiateFlagDeviceLaunch);
  } else {
    return 64;
  }
}
