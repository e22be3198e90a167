#include "analyze/stacks/kernel_author.h"

#include <algorithm>

#include "analyze/pattern/pattern.h"
#include "analyze/stacks/profile.h"
#include "analyze/stacks/user_code.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

// Triton's kernels have plain names, blocks of whole warps in one dimension, and only dynamic shared memory.
bool looks_like_triton(const Report& report, const KernelSummary& kernel, const KernelSite& site) {
  const Recording& recording = report.recordings[report.recording_of(site)];
  const bool in_python = recording.producer.find("torch") != std::string::npos ||
                         (!recording.command.empty() && file_name_of(recording.command.front()).starts_with("python"));
  return in_python && kernel.full_names.front() == kernel.name &&
         kernel.name.find_first_of(":<") == std::string::npos && site.block.count() == site.block.x &&
         site.block.x % kWarpThreads == 0 && site.static_shared_bytes.value_or(0) == 0;
}

std::string package_of(std::string_view file) {
  constexpr std::string_view kInstalled = "-packages/";
  if (const size_t at = file.rfind(kInstalled); at != std::string_view::npos)
    file.remove_prefix(at + kInstalled.size());
  return std::string(file.substr(0, file.find_first_of("/.")));
}

}  // namespace

KernelAuthors::KernelAuthors(const Report& report, const Attribution& attribution, const std::string& chosen_code)
    : report_(report), stack_of_site_(report.kernels.sites.size()), chosen_code_(chosen_code) {
  if (report.frames.empty()) return;
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    FrameId& stack = stack_of_site_[report.kernels.site_index(i)];
    if (!stack.valid()) stack = stack_of(report, attribution, {WorkKind::kernel, i});
  }
}

KernelAuthor KernelAuthors::of(const KernelSummary& kernel, const KernelDetails& details) const {
  if (!details.kind.library.empty()) return {details.kind.library};
  const Id<KernelSite> site = kernel.shapes.front().site;
  KernelAuthor author = {.triton = looks_like_triton(report_, kernel, report_.kernels.sites[site])};
  // Frameworks only pass a launch on, so the innermost frame outside them is its author's.
  bool through_triton = false;
  for (FrameId id = stack_of_site_[site.index]; id.valid(); id = report_.frames[id].caller) {
    const std::string_view file = report_.strings[report_.frames[id].file];
    if (report_.frames[id].kind == FrameKind::native) continue;
    const CodeOwner owner = owner_of(file);
    through_triton = through_triton || (owner == CodeOwner::framework && package_of(file) == "triton");
    if (owner < CodeOwner::package) continue;
    if (owner == CodeOwner::package && (chosen_code_.empty() || !Pattern(chosen_code_, "--code").matches(file)))
      author.library = package_of(file);
    author.triton = through_triton;
    break;
  }
  return author;
}

}  // namespace kerf
