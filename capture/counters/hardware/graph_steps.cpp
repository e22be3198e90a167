#include "capture/counters/hardware/graph_steps.h"

#include <cupti.h>

#include <queue>

#include "capture/cupti/activities.h"
#include "capture/cupti/cupti.h"
#include "capture/trace/kernel_code.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

void check(CUresult result) { check_driver(result, "reading a CUDA graph"); }

// Each comes after those that it depends on. With it: whether another could have come in its place.
std::vector<std::pair<CUgraphNode, bool>> in_order(CUgraph graph) {
  size_t count = 0;
  check(KERF_DRIVER(cuGraphGetNodes, graph, static_cast<CUgraphNode*>(nullptr), &count));
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) check(KERF_DRIVER(cuGraphGetNodes, graph, nodes.data(), &count));
  check(KERF_DRIVER(cuGraphGetEdges_v2, graph, nullptr, nullptr, nullptr, &count));
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> data(count);
  if (count > 0) check(KERF_DRIVER(cuGraphGetEdges_v2, graph, from.data(), to.data(), data.data(), &count));

  std::map<CUgraphNode, size_t> waiting;
  std::multimap<CUgraphNode, CUgraphNode> edges;
  for (size_t i = 0; i < from.size(); ++i) {
    edges.emplace(from[i], to[i]);
    ++waiting[to[i]];
  }
  std::queue<CUgraphNode> ready;
  for (CUgraphNode node : nodes) {
    if (!waiting.contains(node)) ready.push(node);
  }
  std::vector<std::pair<CUgraphNode, bool>> ordered;
  for (; !ready.empty(); ready.pop()) {
    ordered.emplace_back(ready.front(), ready.size() > 1);
    for (auto [edge, end] = edges.equal_range(ready.front()); edge != end; ++edge) {
      if (--waiting[edge->second] == 0) ready.push(edge->second);
    }
  }
  return ordered;
}

void copy_arguments(const CUDA_KERNEL_NODE_PARAMS_v2& given, GraphSteps::Kernel& kernel) {
  if (given.kernelParams == nullptr) {
    std::string& packed = kernel.argument_bytes.emplace_back(packed_arguments(given.extra));
    kernel.packed_size = packed.size();
    kernel.arguments = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &kernel.packed_size,
                        CU_LAUNCH_PARAM_END};
    if (!packed.empty()) kernel.launch.extra = kernel.arguments.data();
    return;
  }
  for (size_t i = 0; const std::optional<size_t> size = argument_size(kernel.launch.function, i); ++i) {
    kernel.argument_bytes.emplace_back(static_cast<const char*>(given.kernelParams[i]), *size);
  }
  for (std::string& bytes : kernel.argument_bytes) kernel.arguments.push_back(bytes.data());
  kernel.launch.arguments = kernel.arguments.data();
  if (KERF_LOOK_UP(driver(), cuFuncGetParamInfo) == nullptr) kernel.obstacle = "the driver is older than CUDA 12.4";
}

void read_kernel(CUgraphNode node, CUcontext context, GraphSteps::Kernel& kernel) {
  CUDA_KERNEL_NODE_PARAMS_v2 given{};
  check(KERF_DRIVER(cuGraphKernelNodeGetParams_v2, node, &given));
  CUfunction function = as_function(given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern));
  const char* symbol = "";
  check(KERF_DRIVER(cuFuncGetName, &symbol, function));
  kernel.launch = {.key = {.symbol = symbol,
                           .context = reinterpret_cast<uintptr_t>(context),
                           .code = code_of(function),
                           .grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
                           .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
                           .shared_bytes = given.sharedMemBytes},
                   .context = context,
                   .function = function,
                   .config = &kernel.config};
  copy_arguments(given, kernel);
  if (given.ctx != nullptr && given.ctx != context) kernel.obstacle = "it uses several contexts";
  for (const auto id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{.id = id};
    if (KERF_DRIVER(cuGraphKernelNodeGetAttribute, node, id, &attribute.value) != CUDA_SUCCESS) continue;
    const bool is_set =
        id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0 : attribute.value.clusterDim.x != 0;
    if (is_set) kernel.attributes.push_back(attribute);
  }
  kernel.config = {given.gridDimX,           given.gridDimY,
                   given.gridDimZ,           given.blockDimX,
                   given.blockDimY,          given.blockDimZ,
                   given.sharedMemBytes,     nullptr,
                   kernel.attributes.data(), static_cast<unsigned>(kernel.attributes.size())};
}

std::function<CUresult()> read_memset(CUgraphNode node) {
  CUDA_MEMSET_NODE_PARAMS set{};
  check(KERF_DRIVER(cuGraphMemsetNodeGetParams, node, &set));
  if (set.height <= 1) set.pitch = set.width * set.elementSize;
  return [set] {
    if (set.elementSize == 4) return KERF_DRIVER(cuMemsetD2D32, set.dst, set.pitch, set.value, set.width, set.height);
    if (set.elementSize == 2)
      return KERF_DRIVER(cuMemsetD2D16, set.dst, set.pitch, static_cast<uint16_t>(set.value), set.width, set.height);
    return KERF_DRIVER(cuMemsetD2D8, set.dst, set.pitch, static_cast<uint8_t>(set.value), set.width, set.height);
  };
}

// Null for one that writes what a checkpoint may not put back.
std::function<CUresult()> read_copy(CUgraphNode node) {
  CUDA_MEMCPY3D copy{};
  check(KERF_DRIVER(cuGraphMemcpyNodeGetParams, node, &copy));
  const bool by_address = copy.dstMemoryType == CU_MEMORYTYPE_DEVICE || copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED;
  if (!by_address || !is_own_memory(copy.dstDevice)) return nullptr;
  return [copy] { return KERF_DRIVER(cuMemcpy3D, &copy); };
}

std::shared_ptr<GraphSteps> read_graph(CUgraph graph, CUcontext context) {
  auto steps = std::make_shared<GraphSteps>();
  GraphSteps::Kernel next;
  for (const auto& [node, has_sibling] : in_order(graph)) {
    next.after_fork |= has_sibling;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    check(KERF_DRIVER(cuGraphNodeGetType, node, &type));
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      GraphSteps::Kernel& kernel = steps->kernels.emplace_back(std::move(next));
      read_kernel(node, context, kernel);
      next = {.after_fork = kernel.after_fork, .obstacle = kernel.obstacle};
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
      next.before.push_back(read_memset(node));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      if (!next.before.emplace_back(read_copy(node))) next.obstacle = "it copies to the host or another GPU";
    } else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
               type != CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
      next.obstacle = "it has a host function, an allocation, a condition or a child graph";
    }
  }
  return steps;
}

}  // namespace

bool GraphCatalog::follows(std::string_view call) {
  return call.starts_with("cuGraphInstantiate") || call == "cuGraphNodeSetEnabled" ||
         (call.starts_with("cuGraphExec") && !call.starts_with("cuGraphExecGet"));
}

// All of these calls begin with the instance, or with where it goes. Those that take a graph take it next.
void GraphCatalog::on_return(const CUpti_CallbackData& call) {
  const std::string_view name = plain_call_name(call.functionName);
  const auto* const given = static_cast<void* const*>(call.functionParams);
  const bool is_new = name.starts_with("cuGraphInstantiate");
  auto* const instance = is_new ? *static_cast<CUgraphExec*>(given[0]) : static_cast<CUgraphExec>(given[0]);
  const auto earlier = graphs_.extract(instance);
  if (is_new || name == "cuGraphExecUpdate") {
    try {
      graphs_[instance] = read_graph(static_cast<CUgraph>(given[1]), call.context);
    } catch (const Error&) {
      return;  // its kernels go without counters, which a diagnostic says
    }
  } else if (earlier && name != "cuGraphExecDestroy") {
    for (GraphSteps::Kernel& kernel : earlier.mapped()->kernels) kernel.obstacle = "its nodes were changed one by one";
    graphs_[instance] = earlier.mapped();
  }
}

std::shared_ptr<const GraphSteps> GraphCatalog::find(CUgraphExec graph) const {
  const auto found = graphs_.find(graph);
  return found != graphs_.end() ? found->second : nullptr;
}

}  // namespace kerf::capture
