#include "analyze/join/work.h"

#include <algorithm>

#include "format/model/kernel_name.h"

namespace kerf {
namespace {

constexpr std::string_view kCollectives[] = {
    " nccl kernel ", " nccl dev kernel ", " all reduce ", " allreduce ", " all gather ",
    " allgather ",   " reduce scatter ",  " all to all ", " alltoall ",  " cross device reduce "};

// "oneShotAllReduce_v2" gives " one shot all reduce v ".
std::string words_of(std::string_view name) {
  std::string words = " ";
  bool after_lower = false;
  for (const char c : name) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool lower = c >= 'a' && c <= 'z';
    if (!lower && (!upper || after_lower) && words.back() != ' ') words += ' ';
    if (upper || lower) words += upper ? static_cast<char>(c - 'A' + 'a') : c;
    after_lower = lower;
  }
  return words + ' ';
}

}  // namespace

std::string work_name(const Report& report, WorkRef work) {
  if (work.kind != WorkKind::kernel) return work.kind == WorkKind::copy ? "copy" : "memset";
  return std::string(short_name(report.strings[report.kernels.site(work.index).name]));
}

bool is_communication(std::string_view kernel_name) {
  std::string_view name = short_name(kernel_name);
  name = name.substr(0, name.find('<'));
  for (const std::string_view prefix : {"nccl", "msccl", "nvshmem", "deep_ep::"}) {
    if (name.starts_with(prefix)) return true;
  }
  // torch.compile names a kernel after all that it fuses, which may include the use of a collective's result.
  if (name.starts_with("triton_")) return false;
  // The collectives that inference servers and PyTorch bring themselves. One within a warp or a block is compute.
  const std::string words = words_of(name);
  const auto has = [&](std::string_view phrase) { return words.find(phrase) != std::string::npos; };
  if (has(" warp ") || has(" block ")) return false;
  return std::ranges::any_of(kCollectives, has);
}

std::vector<bool> communication_sites(const Report& report) {
  std::vector<std::optional<bool>> by_name(report.strings.size());
  std::vector<bool> flags;
  for (const KernelSite& site : report.kernels.sites) {
    std::optional<bool>& known = by_name[site.name.index];
    if (!known) known = is_communication(report.strings[site.name]);
    flags.push_back(*known);
  }
  return flags;
}

}  // namespace kerf
