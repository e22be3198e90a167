// Matrix products and convolutions run in float32 on the ordinary cores, while the tensor cores idle.
#include "analyze/rules/run/launches.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// What is left of such a kernel in 16 bits. The peaks are 16 times apart since Ampere and 8 times before, and kernels
// reach less of the higher one.
constexpr double kLeftSinceAmpere = 0.1;
constexpr double kLeftOnVolta = 0.3;
constexpr int64_t kLeastProductNs = 8'000;  // a shorter one is all latency

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  Launches slow;
  for (const Launch& launch : facts.launches) {
    if (launch.kind->has(KernelTrait::fp32_units)) slow.push_back(launch);
  }
  if (slow.empty()) return;
  const DeviceId device = facts.report.streams[slow.front().stream].device;
  // The GTX 16 cards are Turing without tensor cores.
  if (!device.valid() || facts.report.devices[device].name.find("GTX") != std::string::npos) return;
  const uint32_t major = facts.report.devices[device].compute_major.value_or(0);
  if (major < 7) return;
  std::optional<ProcessFinding> found =
      weigh(facts, slow, shrink(slow, {.gpu = major >= 8 ? kLeftSinceAmpere : kLeftOnVolta}, kLeastProductNs));
  if (!found) return;
  found->finding.message =
      formatted("Matrix products or convolutions in float32 take {}, and leave the tensor cores idle.",
                time_per_step_text(facts, total_ns(slow)));
  found->finding.remedy =
      major >= 8
          ? "If the precision allows it, compute in bfloat16, or in TF32 for about half the gain." +
                hint(facts,
                     "use torch.autocast(\"cuda\", torch.bfloat16), or torch.set_float32_matmul_precision(\"high\").",
                     "use jnp.bfloat16, or jax.default_matmul_precision(\"tensorfloat32\").")
          : "If the precision allows it, compute in float16." +
                hint(facts, "use torch.autocast(\"cuda\", torch.float16) with a GradScaler.", "use jnp.float16.");
  findings.push_back(std::move(*found));
}

}  // namespace

const RunRule kNoTensorCores = {"no-tensor-cores", RunRule::model, find};

}  // namespace kerf
