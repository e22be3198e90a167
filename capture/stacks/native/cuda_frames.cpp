#include "capture/stacks/native/cuda_frames.h"

#include <algorithm>
#include <cctype>

#include "format/model/kernel_name.h"

namespace kerf::capture {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kStub = "__device_stub_";

bool is_runtimes(const NamedFrame& frame) {
  const std::string_view name = frame.function;
  const bool is_api = name.starts_with("cuda") && name.size() > 4 && std::isupper(static_cast<unsigned char>(name[4]));
  return (is_api && frame.line == 0) || name.starts_with("libcudart_static") || name.find(kStub) != kNowhere ||
         frame.file.ends_with("/cuda_runtime.h") || frame.file.ends_with("/crt/device_functions.h");
}

// A stub's name holds that of its kernel as the linker spells it, such as "4tick".
bool is_stub_of(const NamedFrame& stub, const NamedFrame& frame) {
  if (stub.function.find(kStub) == kNowhere) return false;
  std::string name(short_name(demangle(frame.function)));
  name = name.substr(0, name.find('<'));
  name.erase(0, name.rfind(':') + 1);
  return stub.function.find(std::to_string(name.size()) + name) != kNowhere;
}

}  // namespace

bool is_driver_or_tool(std::string_view module_path) {
  const std::string_view file = module_path.substr(module_path.rfind('/') + 1);
  return file.starts_with("libkerf_inject") || file.starts_with("libcupti") || file.starts_with("libcuda.so") ||
         file.starts_with("libcudart");
}

void drop_runtime_frames(std::vector<NamedFrame>& frames) {
  auto first = std::find_if(frames.rbegin(), frames.rend(), &is_runtimes).base();
  const auto is_its_stub = [first](const NamedFrame& inner) { return is_stub_of(inner, *first); };
  if (first != frames.end() && std::any_of(frames.begin(), first, is_its_stub)) ++first;
  frames.erase(frames.begin(), first);
}

}  // namespace kerf::capture
