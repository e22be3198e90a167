#include "capture/session/graph_ranges.h"

#include <algorithm>

namespace kerf::capture {
namespace {

// A node's records may come well after it has been destroyed.
constexpr size_t kMaxDestroyedKept = size_t{1} << 17;

}  // namespace

void GraphRanges::created(uint64_t node, const std::vector<Range>& open) {
  if (open.empty()) return;
  std::string path;
  for (const Range& range : open) {
    std::string name = range.name;
    std::ranges::replace(name, kRangeSeparator, ' ');
    if (&range != open.data()) path += kRangeSeparator;
    path += name;
  }
  const std::lock_guard lock(mutex_);
  if (!last_path_ || *last_path_ != path) last_path_ = std::make_shared<const std::string>(std::move(path));
  paths_[node] = last_path_;
}

void GraphRanges::cloned(uint64_t node, uint64_t original) {
  const std::lock_guard lock(mutex_);
  const auto known = paths_.find(original);
  if (known == paths_.end()) {
    paths_.erase(node);
  } else {
    paths_.insert_or_assign(node, std::shared_ptr(known->second));
  }
}

void GraphRanges::destroyed(uint64_t node) {
  const std::lock_guard lock(mutex_);
  if (!paths_.contains(node)) return;
  destroyed_.push_back(node);
  if (destroyed_.size() <= kMaxDestroyedKept) return;
  paths_.erase(destroyed_.front());
  destroyed_.pop_front();
}

std::string GraphRanges::of(uint64_t node) {
  const std::lock_guard lock(mutex_);
  const auto known = paths_.find(node);
  return known != paths_.end() ? *known->second : "";
}

}  // namespace kerf::capture
