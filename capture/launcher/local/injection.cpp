#include "capture/launcher/local/injection.h"

#include <filesystem>

#include "capture/cupti/cupti.h"
#include "capture/cupti/search.h"
#include "capture/launcher/local/symbol_server.h"
#include "capture/system/host.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/own_executable.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibraryName = "libkerf_inject.so";
constexpr const char* kCudaVariable = "CUDA_INJECTION64_PATH";
constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";
constexpr size_t kMaxVariableBytes = 120'000;  // Linux refuses to run a program with one over 128 KiB

}  // namespace

std::string injected_library() {
  const fs::path folder = own_executable().parent_path();
  for (const fs::path& path : {folder / kLibraryName, folder.parent_path() / "lib" / kLibraryName}) {
    if (fs::exists(path)) return path.string();
  }
  throw Error(formatted("{} is missing: copy it into {}, beside kerf-capture", kLibraryName, folder.string()));
}

std::string cupti_for(const Options& options) {
  if (options.cupti.empty()) return choose_cupti(installed_cuptis());
  const std::string path = fs::absolute(options.cupti).string();
  const Cupti checked(path);
  return path;
}

int Injection::run(system::ChildSetup program, Settings settings) {
  if (const std::string other = system::variable(kCudaVariable).value_or(""); !other.empty()) {
    print_message(kTool, formatted("warning: {} named {}; only one tool fits there, and Kerf takes its place",
                                   kCudaVariable, other));
  }
  settings.control = page_.address();
  if (settings.stacks == "auto" || settings.stacks == "native") settings.symbol_socket = symbol_server();
  const std::string encoded = encode_settings(settings);
  if (encoded.size() > kMaxVariableBytes) throw Error("the options are too long to hand to the program: give fewer");
  program.variables.insert(program.variables.end(),
                           {{kCudaVariable, library_}, {kNvtxVariable, library_}, {kSettingsVariable, encoded}});
  system::Child child(program);
  system::Interrupts::forward_to(child.id());
  const int status = child.wait();
  system::Interrupts::forward_to(0);
  return status;
}

}  // namespace kerf::capture
