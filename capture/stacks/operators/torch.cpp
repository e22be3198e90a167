#include "capture/stacks/operators/torch.h"

#include <cstdlib>
#include <map>
#include <memory>

#include "capture/system/linux/library.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {

// c10::IValue
struct Torch::Value {
  uint64_t payload;
  uint32_t tag;
};

// at::RecordFunctionCallback
struct Torch::Callback {
  std::unique_ptr<char> (*start)(const TorchRecord&);  // the pointer is the observer's context, and Kerf has none
  void (*end)(const TorchRecord&, void*);
  double probability = 1;
  bool scopes[10] = {true, true};  // operators and autograd nodes, but not the program's own annotations
  bool needs_inputs = true;
  bool needs_outputs = false;
  bool needs_ids = false;
};

struct TorchRecord {
  char before[200];
  int64_t sequence_number;
  const void* inputs;
  size_t input_count;
};

namespace {

constexpr int kFirstMinor = 7;  // PyPI's earlier builds have the C++ library's old strings
constexpr int kLastMinor = 14;

Torch::Observer the_begins = nullptr;
Torch::Observer the_ends = nullptr;

// A list may hold tensors, and to spell one would wait for the GPU. Those of a convolution hold only numbers.
bool is_plain(std::string_view type, std::string_view name) {
  return type == "Bool" || type == "Int" ||
         (type == "GenericList" && (name == "aten::convolution" || name == "aten::convolution_backward"));
}

}  // namespace

Torch::Torch() {
  const std::string path = system::loaded_library("libtorch_cpu");
  if (path.empty()) throw Error("this process has not loaded PyTorch");
  const system::Library library(path);
  bool found = true;
  const auto look_up = [&]<class Function>(Function*& function, const char* symbol) {
    function = reinterpret_cast<Function*>(library.symbol(symbol));
    found = found && function != nullptr;
  };
  const std::map<std::string, std::string>& (*build_options)() = nullptr;
  look_up(build_options, "_ZN6caffe215GetBuildOptionsB5cxx11Ev");
  look_up(add_, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
  look_up(remove_, "_ZN2at14removeCallbackEm");
  look_up(name_, "_ZNK2at14RecordFunction4nameEv");
  look_up(sizes_, "_ZN5torch8profiler4impl10inputSizesERKN2at14RecordFunctionEb");
  look_up(types_, "_ZN5torch8profiler4impl10inputTypesB5cxx11ERKN2at14RecordFunctionE");
  look_up(spell_, "_ZN5torch8profiler4impl11ivalueToStrB5cxx11ERKN3c106IValueEb");
  const std::string version =
      found && build_options().contains("TORCH_VERSION") ? build_options().at("TORCH_VERSION") : "";
  const int64_t minor = version.starts_with("2.") ? std::strtol(version.c_str() + 2, nullptr, 10) : 0;
  if (minor < kFirstMinor || minor > kLastMinor) {
    throw Error(
        formatted("Kerf can observe PyTorch 2.{} to 2.{}, and this is {}. Import a torch.profiler trace instead",
                  kFirstMinor, kLastMinor, version.empty() ? "another release" : version));
  }
}

void Torch::start(Observer begins, Observer ends) {
  if (the_begins == nullptr) std::tie(the_begins, the_ends) = std::pair(begins, ends);
  handle_ = add_({[](const TorchRecord& record) {
                    the_begins(record);
                    return std::unique_ptr<char>();
                  },
                  [](const TorchRecord& record, void*) { the_ends(record); }});
}

void Torch::stop() { remove_(handle_); }

int64_t Torch::sequence_number(const TorchRecord& record) { return record.sequence_number; }

OperatorInputs Torch::inputs(const TorchRecord& record, const std::vector<std::vector<int64_t>>& sizes) const {
  const std::vector<std::string> types = types_(record);
  if (types.size() != record.input_count) throw Error("this PyTorch's operator records are not laid out as expected");
  if (types.empty()) return {};
  OperatorInputs inputs;
  // Neither the names of types nor numbers need escaping.
  const auto add = [](std::string& list, const std::string& item) { list += (list.empty() ? "" : ",") + item; };
  for (size_t i = 0; i < types.size(); ++i) {
    std::string extents;
    for (size_t k = 0; i < sizes.size() && k < sizes[i].size(); ++k) add(extents, std::to_string(sizes[i][k]));
    add(inputs.shapes, '[' + extents + ']');
    add(inputs.types, '"' + types[i] + '"');
    const std::string text =
        is_plain(types[i], name(record)) ? spell_(static_cast<const Value*>(record.inputs)[i], false) : "";
    add(inputs.values, '"' + (text == "true" ? "True" : text == "false" ? "False" : text) + '"');
  }
  return {'[' + inputs.shapes + ']', '[' + inputs.types + ']', '[' + inputs.values + ']'};
}

}  // namespace kerf::capture
