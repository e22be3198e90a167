// The GPU waits while the host fetches the next batch.
#include "analyze/rules/run/long_gaps.h"

namespace kerf {
namespace {

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  find_long_gaps(facts, {GapCause::input}, findings, [&facts](const GapGroup& group, Finding& finding) {
    if (group.host_work() == HostWork::waiting_for_workers) {
      finding.message += "The host waited for the DataLoader's workers.";
      finding.remedy =
          "Raise num_workers if there are idle cores. Otherwise make each item cheaper: decode or resize it ahead of "
          "time, or on the GPU.";
    } else if (group.host_work() == HostWork::loading_input) {
      finding.message += "The host was loading data, on the thread that launches the work.";
      finding.remedy =
          "Load in the background, while the GPU works." + hint(facts, "give the DataLoader num_workers, such as 8.");
    } else {
      finding.message += "Each time, the host was outside CUDA and then copied a batch to the GPU.";
      finding.remedy = "Prepare the next batch in the background, while the GPU works." +
                       hint(facts, "if it comes from a DataLoader, raise num_workers.");
    }
  });
}

}  // namespace

const RunRule kInputBound = {"input-bound", 0, find};

}  // namespace kerf
