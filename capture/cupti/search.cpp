#include "capture/cupti/search.h"

#include <algorithm>
#include <filesystem>

#include "capture/cupti/cupti.h"
#include "capture/system/child.h"
#include "capture/system/host.h"
#include "support/own_executable.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> toolkits() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    for (const fs::path& root : folders_in(variable)) roots.push_back(root);
  }
  std::error_code error;
  for (const fs::path& folder : folders_in("PATH")) {
    const fs::path compiler = fs::canonical(folder / "nvcc", error);
    if (!error) roots.push_back(compiler.parent_path().parent_path());
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  std::vector<fs::path> versioned;
  for (fs::directory_iterator entry("/usr/local", error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with("cuda-")) versioned.push_back(entry->path());
  }
  std::ranges::sort(versioned, std::greater());
  roots.insert(roots.end(), versioned.begin(), versioned.end());
  return roots;
}

// Where pip puts NVIDIA's wheels: beside Kerf's own package, or in the active environment.
std::vector<fs::path> package_folders() {
  std::vector<fs::path> folders = {own_executable().parent_path().parent_path().parent_path()};
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    for (const fs::path& root : folders_in(variable)) {
      std::error_code error;
      for (fs::directory_iterator entry(root / "lib", error), end; !error && entry != end; entry.increment(error)) {
        if (entry->path().filename().string().starts_with("python3"))
          folders.push_back(entry->path() / "site-packages");
      }
    }
  }
  return folders;
}

// Asks NVML, which answers without the half second that initializing CUDA takes.
bool has_gpu_before_turing() {
  const system::Library nvml("libnvidia-ml.so.1");
  const auto start = reinterpret_cast<int (*)()>(nvml.symbol("nvmlInit_v2"));
  const auto stop = reinterpret_cast<int (*)()>(nvml.symbol("nvmlShutdown"));
  const auto get = reinterpret_cast<int (*)(unsigned, void**)>(nvml.symbol("nvmlDeviceGetHandleByIndex_v2"));
  const auto ask = reinterpret_cast<int (*)(void*, int*, int*)>(nvml.symbol("nvmlDeviceGetCudaComputeCapability"));
  if (!start || !stop || !get || !ask || start() != 0) return false;
  bool found = false;
  void* device = nullptr;
  for (unsigned index = 0; get(index, &device) == 0; ++index) {
    int major = 0;
    int minor = 0;
    found = found || (ask(device, &major, &minor) == 0 && major * 10 + minor < 75);
  }
  stop();
  return found;
}

}  // namespace

std::vector<fs::path> folders_in(const char* variable) {
  const std::string text = system::variable(variable).value_or("");
  std::vector<fs::path> folders;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(':', start), text.size());
    if (end > start) folders.emplace_back(text.substr(start, end - start));
  }
  return folders;
}

std::vector<CuptiCopy> installed_cuptis() {
  std::vector<fs::path> folders = folders_in("LD_LIBRARY_PATH");
  for (const fs::path& packages : package_folders()) {
    for (const char* below : {"nvidia/cu13/lib", "nvidia/cuda_cupti/lib"}) folders.push_back(packages / below);
  }
  for (const fs::path& root : toolkits()) {
    for (const char* below : {"lib64", "lib", "extras/CUPTI/lib64"}) folders.push_back(root / below);
  }
  folders.insert(folders.end(), {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"});
  std::vector<CuptiCopy> copies;
  for (const fs::path& folder : folders) {
    for (const int major : {13, 12}) {
      const std::string name = "libcupti.so." + std::to_string(major);
      std::error_code error;
      if (!fs::exists(folder / name, error)) continue;
      const std::string path = (fs::canonical(folder, error) / name).string();
      if (std::ranges::count(copies, path, &CuptiCopy::path) == 0) copies.push_back({path, major});
    }
  }
  return copies;
}

std::string choose_cupti(const std::vector<CuptiCopy>& copies) {
  const auto of_12 = std::ranges::find(copies, 12, &CuptiCopy::major);
  const auto of_13 = std::ranges::find(copies, 13, &CuptiCopy::major);
  if (of_12 == copies.end()) return of_13 == copies.end() ? "" : of_13->path;
  return of_13 == copies.end() || driver_version() < 13000 || has_gpu_before_turing() ? of_12->path : of_13->path;
}

}  // namespace kerf::capture
