// The NVTX ranges that were open when each node of a CUDA graph was captured. A replay runs with none of them open.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/session/ranges.h"

namespace kerf::capture {

// Nodes go by CUPTI's ids. Any thread may call anything.
class GraphRanges {
 public:
  void created(uint64_t node, const std::vector<Range>& open);
  // Instantiating a graph clones its nodes, and kernel records name the clones.
  void cloned(uint64_t node, uint64_t original);
  void destroyed(uint64_t node);

  // As KernelSite::graph_ranges.
  std::string of(uint64_t node);

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, std::shared_ptr<const std::string>> paths_;
  std::shared_ptr<const std::string> last_path_;
  std::deque<uint64_t> destroyed_;
};

}  // namespace kerf::capture
