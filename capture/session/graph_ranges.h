// The NVTX ranges that were open when each node of a CUDA graph was captured.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "capture/session/graph_nodes.h"
#include "capture/session/ranges.h"

namespace kerf::capture {

class GraphRanges : private GraphNodes<std::shared_ptr<const std::string>> {
 public:
  void created(uint64_t node, const std::vector<Range>& open);
  using GraphNodes::cloned;
  using GraphNodes::destroyed;

  // As KernelSite::graph_ranges.
  std::string path_of(uint64_t node);

 private:
  std::mutex path_mutex_;
  std::shared_ptr<const std::string> last_path_;
};

}  // namespace kerf::capture
