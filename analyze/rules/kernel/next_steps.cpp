// What comes next for a kernel that has no fault, and that does the arithmetic of a matrix product or a convolution.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Such a kernel loads each value this many times or more, and is far below its roof under this load of its pipe.
constexpr double kLeastReuse = 8;
constexpr double kFarBelowRoof = 0.4;
// Tiles in registers need fewer loads per multiply-add than this, and a kernel that needs more than the second does
// something else.
constexpr double kLeastLoadsPerFma = 0.25;
constexpr double kMostLoadsPerFma = 3;
constexpr double kLoadsLeftByTiles = 0.5;  // by the first step towards them
constexpr double kLeastFmaShare = 0.25;    // of instructions
constexpr double kLeastTensorLoad = 0.03;
constexpr double kBusyTensorLoad = 0.55;
constexpr double kLeastWaitingShare = 0.4;  // of warps' time

double figure_in(const ShapeFacts& facts, std::string_view id, Figure FirstLevelRow::* figure) {
  const FirstLevelRow* row = facts.counters.memory.row(id);
  return row != nullptr ? (row->*figure).value_or(0) : 0;
}

// By warps.
double multiply_adds(const ShapeFacts& facts) {
  double threads = 0;
  for (const char* name :
       {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"}) {
    if (const MetricReading* count = facts.counters.find(name)) threads += count->value.value_or(0);
  }
  return threads / kWarpThreads;
}

double fma_load(const ShapeFacts& facts) {
  const Portion* pipe = find_portion(facts.counters.pipes, "fma");
  return pipe != nullptr ? pipe->fraction : 1;
}

// How often a value is loaded for each time that it is brought into shared memory, or into L1.
Figure reuse_in_shared(const ShapeFacts& facts) {
  return ratio(figure_in(facts, "shared_load", &FirstLevelRow::needed_bytes),
               figure_in(facts, "shared_store", &FirstLevelRow::needed_bytes) +
                   facts.counters.memory.async_copy_bytes.value_or(0));
}
Figure reuse_in_l1(const ShapeFacts& facts) {
  return ratio(figure_in(facts, "global_load", &FirstLevelRow::needed_bytes), facts.counters.memory.l2.read_bytes);
}

std::optional<SourceLocation> busiest_line(const ShapeFacts& facts, std::initializer_list<std::string_view> opcodes) {
  return costliest_line(facts.source, [opcodes](const Code& code) {
    return sass_is(code.sass, opcodes) ? code.costs.executed.value_or(0) : 0;
  });
}

bool has_data(const ShapeFacts& facts) {
  return facts.loads && facts.counters.memory.row("global_load") != nullptr && !facts.counters.pipes.empty() &&
         facts.counters.scheduler.instructions;
}

std::optional<Diagnosis> diagnose_small_tiles(const ShapeFacts& facts) {
  const Loads& loads = *facts.loads;
  if (facts.counters.bound != Bound::memory || loads.tensor >= kFarBelowRoof || loads.dram >= kFarBelowRoof)
    return std::nullopt;
  Diagnosis diagnosis;
  diagnosis.message = formatted("Its tiles are too small to keep the tensor cores fed: they are {} busy, and {}.",
                                format_percent(loads.tensor), facts.counters.bound_reason);
  diagnosis.remedy =
      "Give each block a larger tile of the output, so that each value that it loads is used more often.";
  diagnosis.evidence = {{"tensor_load", loads.tensor}};
  return diagnosis;
}

std::optional<Diagnosis> diagnose_reuse(const ShapeFacts& facts) {
  if (facts.loads->tensor >= kLeastTensorLoad) return diagnose_small_tiles(facts);
  const double global = figure_in(facts, "global_load", &FirstLevelRow::requests);
  const double shared = figure_in(facts, "shared_load", &FirstLevelRow::requests);
  const Figure per_fma = ratio(global + shared, multiply_adds(facts));
  const bool in_shared = shared > global;
  const Figure reuse = in_shared ? reuse_in_shared(facts) : reuse_in_l1(facts);
  if (facts.counters.bound != Bound::memory || fma_load(facts) >= kFarBelowRoof || !(reuse >= kLeastReuse) ||
      !(per_fma >= kLeastLoadsPerFma) || per_fma > kMostLoadsPerFma) {
    return std::nullopt;
  }
  Loads after = *facts.loads;
  for (double* load : {&after.l1, &after.lsu}) *load *= kLoadsLeftByTiles;
  after.issue *=
      1 - (1 - kLoadsLeftByTiles) * fraction_of(global + shared, facts.counters.scheduler.instructions).value_or(0);
  Diagnosis diagnosis{relief(*facts.loads, after), false, busiest_line(facts, {"LDS", "LDG", "LD"})};
  diagnosis.message = formatted(
      "It loads each value about {} times from {} memory, with {} loads per multiply-add. So its FP32 pipe is only {} "
      "busy, and {}.",
      format_number(std::round(*reuse)), in_shared ? "shared" : "global", format_number(*per_fma),
      format_percent(fma_load(facts)), facts.counters.bound_reason);
  diagnosis.remedy =
      in_shared ? "Let each thread compute a tile of results, such as 8 by 8, and keep it and its inputs in registers."
                : "Let each block load tiles of its inputs into shared memory once, and compute from those.";
  diagnosis.evidence = {{"loads_per_fma", *per_fma}, {"loads_per_value", *reuse}};
  return diagnosis;
}

std::optional<Diagnosis> diagnose_tensor_cores(const ShapeFacts& facts) {
  const Figure share = fraction_of(multiply_adds(facts), facts.counters.scheduler.instructions);
  // One that has yet to reuse its data in registers has that step first.
  if (find_portion(facts.counters.pipes, "tensor") == nullptr || facts.loads->tensor >= kLeastTensorLoad ||
      !(share >= kLeastFmaShare) || !(reuse_in_shared(facts) >= kLeastReuse) || diagnose_reuse(facts)) {
    return std::nullopt;
  }
  Diagnosis diagnosis{.source = busiest_line(facts, {"FFMA", "HFMA2"})};
  diagnosis.message =
      formatted("Multiply-adds on tiles in shared memory are {} of its instructions, and the tensor cores are idle.",
                format_percent(*share));
  diagnosis.remedy =
      "If this is a matrix product, and TF32 or 16-bit inputs are precise enough, use the tensor cores through cuBLAS, "
      "CUTLASS or wmma. Their peak is several times as high.";
  diagnosis.evidence = {{"fma_share", *share}};
  return diagnosis;
}

std::optional<Diagnosis> diagnose_pipeline(const ShapeFacts& facts) {
  double waiting = 0;
  for (const std::string_view id : {"long_scoreboard", "barrier"}) {
    if (const Portion* stall = find_portion(facts.counters.stalls, id)) waiting += stall->fraction;
  }
  const double tensor = facts.loads->tensor;
  if (facts.counters.bound != Bound::latency || tensor < kLeastTensorLoad || tensor >= kBusyTensorLoad ||
      waiting < kLeastWaitingShare || !(facts.shape.waves >= 1.0)) {
    return std::nullopt;
  }
  Diagnosis diagnosis;
  diagnosis.message = formatted(
      "Loads and arithmetic take turns: warps spend {} of their time waiting for memory or at barriers, and the tensor "
      "cores are only {} busy.",
      format_percent(waiting), format_percent(tensor));
  diagnosis.remedy =
      "Load the next tiles while computing on this one: keep three or four stages in shared memory, filled by "
      "asynchronous copies or TMA.";
  diagnosis.evidence = {{"waiting_fraction", waiting}, {"tensor_load", tensor}};
  return diagnosis;
}

}  // namespace

const KernelRule kDataReuse = {"data-reuse", has_data, diagnose_reuse};
const KernelRule kUnusedTensorCores = {"unused-tensor-cores", has_data, diagnose_tensor_cores};
const KernelRule kPipelineDepth = {"pipeline-depth", has_data, diagnose_pipeline};

}  // namespace kerf
