#include "capture/session/graph_ranges.h"

#include <algorithm>

namespace kerf::capture {

void GraphRanges::created(uint64_t node, const std::vector<Range>& open) {
  if (open.empty()) return;
  std::string path;
  for (const Range& range : open) {
    std::string name = range.name;
    std::ranges::replace(name, kRangeSeparator, ' ');
    if (&range != open.data()) path += kRangeSeparator;
    path += name;
  }
  const std::lock_guard lock(path_mutex_);
  if (!last_path_ || *last_path_ != path) last_path_ = std::make_shared<const std::string>(std::move(path));
  GraphNodes::created(node, last_path_);
}

std::string GraphRanges::path_of(uint64_t node) {
  const std::shared_ptr<const std::string> path = of(node);
  return path ? *path : "";
}

}  // namespace kerf::capture
