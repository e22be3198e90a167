#include "format/convert/chrome/recognition.h"

#include <algorithm>

#include "format/convert/import/importer.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::string_view kPytorchMembers[] = {"schemaVersion", "deviceProperties", "computeProperties",
                                                "distributedInfo", "baseTimeNanoseconds"};
constexpr std::string_view kPytorchCategories[] = {"cpu_op",     "cuda_runtime", "cuda_driver",     "cuda_sync",
                                                   "gpu_memcpy", "gpu_memset",   "user_annotation", "python_function"};

// A tool is known by words that all stand, in quotes, in the head of its files.
struct OtherTool {
  std::string_view what;
  std::string_view words[2];
};
constexpr OtherTool kOtherTools[] = {
    {"a Proton profile", {"frame", "metrics"}},
    {"a Proton trace", {"call_stack", "traceEvents"}},
    {"a TensorRT layer profile", {"timeMs", "averageMs"}},
    {"TensorRT's list of inference times", {"startEnqMs", "computeMs"}},
    {"TensorRT's list of layers", {"Layers", "LayerType"}},
    {"rocprofv3's JSON output", {"rocprofiler-sdk-tool"}},
    {"a rocprof trace", {"BeginNs", "EndNs"}},
    {"an ONNX Runtime profile", {"Session", "session_initialization"}},
    {"an ONNX Runtime profile", {"op_name", "ph"}},
    {"a PaddlePaddle profile", {"span_indx"}},
    {"a JAX or TensorFlow trace", {"/host:CPU"}},
    {"a JAX or TensorFlow trace", {"/device:GPU:0"}},
    {"a PyTorch execution trace, which has no GPU times", {"schema", "nodes"}},
};

bool quotes(std::string_view head, std::string_view word) {
  return head.find('"' + std::string(word) + '"') != kNowhere;
}

}  // namespace

bool starts_as_json(std::string_view head) {
  constexpr std::string_view kSpace = " \n\r\t";
  const size_t first = head.find_first_not_of(kSpace);
  const size_t second = first == kNowhere ? kNowhere : head.find_first_not_of(kSpace, first + 1);
  if (second == kNowhere) return false;
  // A program's output above a CSV export may start with a bracket, or be JSON too.
  if (head.find("Kernel Name") != kNowhere && !quotes(head, "ph")) return false;
  return (head[first] == '{' && head[second] == '"') || (head[first] == '[' && head[second] == '{');
}

void refuse_other_tools(std::string_view head) {
  const auto quoted = [head](std::string_view word) { return word.empty() || quotes(head, word); };
  // A user's own labels and metadata may hold any word.
  if (std::ranges::any_of(kPytorchCategories, quoted) || quoted("baseTimeNanoseconds") || quoted("distributedInfo") ||
      quoted("kerf")) {
    return;
  }
  for (const OtherTool& tool : kOtherTools) {
    if (std::ranges::all_of(tool.words, quoted)) throw Unsupported(tool.what);
  }
}

bool is_pytorch_member(std::string_view key) { return std::ranges::count(kPytorchMembers, key) > 0; }

bool is_pytorch_event(const TraceEvent& event, std::span<const TraceArg> args) {
  const auto of_cupti = [](const TraceArg& arg) { return arg.key == Arg::correlation || arg.key == Arg::device; };
  return std::ranges::count(kPytorchCategories, event.category) > 0 || event.pid == "CPU functions" ||
         (event.category == "kernel" && event.grid.known()) || event.name.starts_with("ProfilerStep#") ||
         event.name.starts_with("aten::") || event.name.starts_with("PyTorch Profiler") ||
         std::ranges::any_of(args, of_cupti);
}

}  // namespace kerf::convert
