// The fake's driver and runtime. Work runs in real time, one piece after another on each stream.
#include <cudaProfiler.h>
#include <cupti.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <thread>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "tests/capture/fake/fake.h"

namespace kerf::fake {
namespace {

constexpr auto kRuntime = CUPTI_CB_DOMAIN_RUNTIME_API;
constexpr int kDevices = 2;

// A context's handle is its id, with its device in the low bit.
std::atomic<uintptr_t> contexts[kDevices];
std::atomic<uintptr_t> last_context = 0;
thread_local int current_device = 0;
std::atomic<bool> faulted = false;
std::mutex timeline_mutex;
std::map<uint32_t, int64_t> busy_until_ns;  // by stream
std::atomic<bool> launched_cooperatively = false;

struct Node {
  const Function* function;
  uint64_t id;
};
std::vector<Node> graph;
uint64_t last_node = 0;

template <class Record>
void run(Record record, CUstream stream, const Call& call, int64_t duration_ns) {
  record.deviceId = current_device;
  record.contextId = id_of(current_context());
  record.streamId = id_of(stream);
  record.correlationId = call.correlation();
  std::unique_lock lock(timeline_mutex);
  const int64_t start_ns = std::max(busy_until_ns[id_of(stream)], now_ns());
  busy_until_ns[id_of(stream)] = start_ns + duration_ns;
  lock.unlock();
  add_work(&record, start_ns, start_ns + duration_ns);
}

CUpti_ActivityKernel9 kernel_record(const Function& function) {
  CUpti_ActivityKernel9 record{};
  record.kind =
      is_enabled(CUPTI_ACTIVITY_KIND_KERNEL) ? CUPTI_ACTIVITY_KIND_KERNEL : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = function.symbol;
  record.registersPerThread = std::max<uint16_t>(function.registers, 16);
  if (launched_cooperatively) record.launchType = CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE;
  record.staticSharedMemory = function.static_shared_bytes;
  record.gridX = record.gridY = record.gridZ = record.blockX = record.blockY = record.blockZ = 1;
  return record;
}

void announce_node(CUpti_CallbackId id, uint64_t node, uint64_t original = 0) {
  CUpti_GraphData data{};
  data.node = reinterpret_cast<CUgraphNode>(node);
  data.originalNode = reinterpret_cast<CUgraphNode>(original);
  const CUpti_ResourceData resource{current_context(), {}, &data};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

}  // namespace

CUcontext current_context() { return reinterpret_cast<CUcontext>(contexts[current_device].load()); }
uint32_t device_of(CUcontext context) { return reinterpret_cast<uintptr_t>(context) & 1; }
uint32_t id_of(CUcontext context) { return reinterpret_cast<uintptr_t>(context) >> 1; }
uint32_t id_of(CUstream stream) { return id_of(current_context()) * 100 + reinterpret_cast<uintptr_t>(stream); }

}  // namespace kerf::fake

using namespace kerf::fake;

CUresult cuInit(unsigned) {
  if (knob("NO_GPU") != 0) return CUDA_ERROR_NO_DEVICE;
  static const bool started = [] {
    if (const char* path = std::getenv("CUDA_INJECTION64_PATH")) {
      void* library = dlopen(path, RTLD_NOW);
      if (library == nullptr) std::fprintf(stderr, "%s\n", dlerror());
      if (library == nullptr || reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))() == 0) return false;
    }
    const CUpti_ResourceData resource{};
    call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &resource);
    return true;
  }();
  return started ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult cuDriverGetVersion(int* version) {
  *version = static_cast<int>(knob("DRIVER_VERSION", 13000));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (error == CUDA_ERROR_ILLEGAL_ADDRESS) *name = "CUDA_ERROR_ILLEGAL_ADDRESS";
  if (error == CUDA_ERROR_NO_DEVICE) *name = "CUDA_ERROR_NO_DEVICE";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = kDevices;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal < kDevices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Fake GPU %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  std::memset(uuid->bytes, 0xa0 + device, sizeof uuid->bytes);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::pair<CUdevice_attribute, int64_t> known[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, knob("CAPABILITY", 90) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, knob("CAPABILITY", 90) % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4096}};
  for (const auto& [which, answer] : known) {
    if (which != attribute) continue;
    *value = static_cast<int>(answer);
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  fake_set_device(device);
  *context = current_context();
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  const auto& function = *reinterpret_cast<const Function*>(handle);
  const cuLaunchKernel_params parameters{handle,  grid_x,       grid_y, grid_z,    block_x, block_y,
                                         block_z, shared_bytes, stream, arguments, extra};
  const Call call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters, function.symbol);
  CUpti_ActivityKernel9 record = kernel_record(function);
  record.gridX = grid_x, record.gridY = grid_y, record.gridZ = grid_z;
  record.blockX = block_x, record.blockY = block_y, record.blockZ = block_z;
  record.dynamicSharedMemory = shared_bytes;
  run(record, stream, call, function.duration_ns);
  if (function.faults) {
    faulted = true;
    lose_timestamps();
  }
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  const auto& function = *reinterpret_cast<const Function*>(handle);
  if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS && attribute != CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? function.registers : function.local_bytes;
  return CUDA_SUCCESS;
}

CUresult cuProfilerStart() { return Call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart).result; }
CUresult cuProfilerStop() { return Call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop).result; }

CUptiResult cuptiGetContextId(CUcontext context, uint32_t* id) {
  *id = id_of(context);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* id) {
  *id = device_of(context);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream stream, uint8_t, uint32_t* id) {
  *id = id_of(stream);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = reinterpret_cast<uintptr_t>(node);
  return CUPTI_SUCCESS;
}

void fake_set_device(int ordinal) {
  if (cuInit(0) != CUDA_SUCCESS) std::exit(70);
  current_device = ordinal;
  if (contexts[ordinal] != 0) return;
  const Call call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
  contexts[ordinal] = ++last_context << 1 | ordinal;
  const CUpti_ResourceData resource{current_context()};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &resource);
}

void fake_reset() {
  const CUpti_ResourceData resource{current_context()};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &resource);
  contexts[current_device] = 0;
}

CUresult fake_launch(const Function* function, unsigned blocks, CUstream stream) {
  fake_set_device(current_device);
  const Call call(kRuntime, stream == nullptr ? CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000
                                              : CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000);
  return cuLaunchKernel(reinterpret_cast<CUfunction>(const_cast<Function*>(function)), blocks, 1, 1, 32, 1, 1, 0,
                        stream, nullptr, nullptr);
}

void fake_launch_cooperatively(const Function* function) {
  fake_set_device(current_device);
  const cuLaunchCooperativeKernel_params parameters{
      reinterpret_cast<CUfunction>(const_cast<Function*>(function)), 1, 1, 1, 1, 1, 1};
  const Call call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel, &parameters,
                  function->symbol);
  launched_cooperatively = true;
  run(kernel_record(*function), nullptr, call, function->duration_ns);
}

void fake_launch_on_helper(const Function* function) { std::thread(fake_launch, function, 1, nullptr).join(); }

CUresult fake_synchronize() {
  Call call(kRuntime, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
  const Call inner(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize);
  std::unique_lock lock(timeline_mutex);
  int64_t idle_ns = 0;
  for (const auto& [stream, until_ns] : busy_until_ns) idle_ns = std::max(idle_ns, until_ns);
  lock.unlock();
  while (now_ns() <= idle_ns) usleep(200);
  return call.result = faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

void fake_get_device() { const Call call(kRuntime, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020); }

void fake_copy(CUpti_ActivityMemcpyKind kind, CUpti_ActivityMemoryKind from, CUpti_ActivityMemoryKind to,
               size_t bytes) {
  const Call call(kRuntime, CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020);
  const auto copy = [&](auto record) {
    record.copyKind = kind, record.srcKind = from, record.dstKind = to, record.bytes = bytes;
    run(record, nullptr, call, 2000);
  };
  if (kind != CUPTI_ACTIVITY_MEMCPY_KIND_PTOP) return copy(CUpti_ActivityMemcpy5{CUPTI_ACTIVITY_KIND_MEMCPY});
  copy(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .srcDeviceId = 0, .dstDeviceId = 1});
}

void fake_memset(size_t bytes) {
  const Call call(kRuntime, CUPTI_RUNTIME_TRACE_CBID_cudaMemset_v3020);
  run(
      CUpti_ActivityMemset4{
          .kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = bytes, .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE},
      nullptr, call, 3000);
}

void fake_allocate(uint64_t address, size_t bytes, bool release) {
  const Call call(kRuntime,
                  release ? CUPTI_RUNTIME_TRACE_CBID_cudaFree_v3020 : CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020);
  const CUpti_ActivityMemory3 record{
      CUPTI_ACTIVITY_KIND_MEMORY2,
      release ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
      CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
      call.correlation(),
      address,
      bytes,
      timestamp(now_ns())};
  add_record(&record);
}

void fake_migrate(size_t bytes) {
  const CUpti_ActivityUnifiedMemoryCounter2 record{CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                                                   CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                                                   bytes, timestamp(now_ns() - 500), timestamp(now_ns())};
  add_record(&record);
}

void fake_capture_node(const Function* function) {
  fake_set_device(current_device);
  graph.push_back({function, ++last_node});
  announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, last_node);
}

void fake_instantiate_graph(unsigned flags) {
  const cuGraphInstantiateWithFlags_params parameters{nullptr, nullptr, flags};
  const Call call(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &parameters);
  for (Node& node : graph) {
    announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, ++last_node);
    announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, last_node, node.id);
    announce_node(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, node.id);
    node.id = last_node;
  }
}

void fake_launch_graph() {
  const Call call(kRuntime, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000);
  const Call inner(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
  if (is_enabled(CUPTI_ACTIVITY_KIND_GRAPH_TRACE)) {
    int64_t duration_ns = 0;
    for (const Node& node : graph) duration_ns += node.function->duration_ns;
    return run(CUpti_ActivityGraphTrace{.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, .graphId = 2}, nullptr, call,
               duration_ns);
  }
  for (const Node& node : graph) {
    CUpti_ActivityKernel9 record = kernel_record(*node.function);
    record.graphId = 2;
    record.graphNodeId = node.id;
    run(record, nullptr, call, node.function->duration_ns);
  }
}

void fake_overhead(CUpti_ActivityOverheadKind kind) {
  CUpti_ActivityOverhead record{CUPTI_ACTIVITY_KIND_OVERHEAD, kind, CUPTI_ACTIVITY_OBJECT_THREAD};
  record.objectId.pt.threadId = static_cast<uint32_t>(syscall(SYS_gettid));
  record.end = timestamp(now_ns());
  record.start = record.end - 700;
  add_record(&record);
}
