// A CUDA graph as steps that can be run one at a time. CUPTI counts a graph only as a whole, so Kerf launches its
// kernels by themselves. All is copied when the graph is instantiated, since the program may then destroy it.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "capture/counters/hardware/launch.h"

namespace kerf::capture {

struct GraphSteps {
  struct Kernel {
    Launch launch;  // it points into the members below, and has no correlation
    std::vector<std::string> argument_bytes;
    std::vector<void*> arguments;
    size_t packed_size = 0;
    std::vector<CUlaunchAttribute> attributes;
    CUlaunchConfig config{};
    std::vector<std::function<CUresult()>> before;  // the copies and memsets since the last kernel
    bool after_fork = false;                        // the graph has had parallel branches by now
    std::string obstacle;  // what keeps it from running by itself, and so all later ones too; usually empty
  };

  std::deque<Kernel> kernels;  // in an order in which they can run
};

// The program's instantiated graphs. The caller keeps other threads out.
class GraphCatalog {
 public:
  static bool follows(std::string_view call);  // by its plain name
  // For such a call that has succeeded.
  void on_return(const CUpti_CallbackData& call);

  // Null for one that is not known.
  std::shared_ptr<const GraphSteps> find(CUgraphExec graph) const;

 private:
  std::map<CUgraphExec, std::shared_ptr<GraphSteps>> graphs_;
};

}  // namespace kerf::capture
