// Code is compiled or loaded after the warm-up.
#include "analyze/rules/run/long_gaps.h"

namespace kerf {
namespace {

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  find_long_gaps(facts, {GapCause::compiling}, findings, [&facts](const GapGroup& group, Finding& finding) {
    if (group.by_driver) {
      finding.message += describe_host(group, finding.range);
      finding.remedy =
          "Load each module once, before the timed part, and build it for this GPU's architecture so that the driver "
          "need not compile it. CUDA_MODULE_LOADING=EAGER loads all kernels at start-up.";
      return;
    }
    finding.message += group.host_work() == HostWork::compiling
                           ? "The host was compiling."
                           : "A newly generated kernel ran next, so the host was compiling.";
    finding.remedy =
        "If this is the first call, warm up before measuring. Otherwise a shape or a constant has changed: pad inputs "
        "to a few sizes." +
        hint(facts, "TORCH_LOGS=recompiles names the cause, and torch._dynamo.mark_dynamic lets a size vary.",
             "JAX_LOG_COMPILES=1 names the function.");
  });
}

}  // namespace

const RunRule kRecompilation = {"recompilation", 0, find};

}  // namespace kerf
