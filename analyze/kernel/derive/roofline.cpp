#include "analyze/kernel/derive/derive.h"
#include "analyze/kernel/figures.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

struct Precision {
  Arithmetic arithmetic;
  char letter;
  double values;  // an instruction works on
};
constexpr Precision kPrecisions[] = {
    {Arithmetic::fp64, 'd', 1}, {Arithmetic::fp32, 'f', 1}, {Arithmetic::fp16, 'h', 2}};

// Below this the tensor pipe's load is too coarse to extrapolate a roof from.
constexpr double kLeastTensorLoad = 0.001;

// The compiler loads constants with HFMA2 of two zero registers, to spare other pipes. That is no arithmetic.
double constant_loads(const SourceView* source) {
  double threads = 0;
  if (source == nullptr) return threads;
  for (const SourceView::Code& code : source->instructions) {
    if (code.sass.find("HFMA2") != std::string::npos && code.sass.find("-RZ, RZ") != std::string::npos) {
      threads += code.costs.threads_predicated_on.value_or(0);
    }
  }
  return threads;
}

Figure flop_of(const Readings& readings, const Precision& precision, const SourceView* source) {
  const auto count = [&](std::string_view operation) {
    return readings.value(
        formatted("smsp__sass_thread_inst_executed_op_{}{}_pred_on.sum", precision.letter, operation));
  };
  Figure fused = count("fma");
  if (fused && precision.arithmetic == Arithmetic::fp16) fused = std::max(0.0, *fused - constant_loads(source));
  return times(plus(plus(count("add"), count("mul")), times(fused, 2)), precision.values);
}

// Each chip has only some of these, and on one chip they do not overlap, but for a total and its parts.
Figure tensor_operations(const Readings& readings) {
  Figure total;
  const auto count = [&](std::string_view kind) {
    return readings.value(formatted("sm__ops_path_tensor_src_{}.sum", kind));
  };
  for (const std::string_view kind : {"fp16", "fp16_dst_fp16", "fp16_dst_fp32", "fp16_bf16_tf32_dst_fp32",
                                      "bf16_dst_fp32", "tf32_dst_fp32", "fp64", "fp8", "fp8_dst_fp16", "fp8_dst_fp32",
                                      "fp4_fp6_fp8_dst_fp16", "fp4_fp6_fp8_dst_fp32", "fp4_dst_fp32", "int8"}) {
    const size_t destination = kind.find("_dst_");
    if (destination != std::string_view::npos && count(kind.substr(0, destination))) continue;
    if (const Figure operations = count(kind)) total = total.value_or(0) + *operations;
  }
  return total;
}

}  // namespace

Roofline derive_roofline(const Readings& readings, const KernelCounters& counters, const Device& device,
                         const SourceView* source) {
  Roofline roofline;
  const Figure seconds = times(counters.duration_ns, 1e-9);
  const Figure clock =
      either(readings.first({"sm__cycles_elapsed.avg.per_second", "gpc__cycles_elapsed.avg.per_second"}),
             ratio(counters.cycles, seconds));
  const Figure dram_bytes_per_s = counters.memory.dram.bytes_per_s;
  roofline.dram_bytes_per_s =
      times(readings.value("dram__bytes.sum.peak_sustained"), readings.value("dram__cycles_elapsed.avg.per_second"));
  if (!(roofline.dram_bytes_per_s > 0.0) && device.memory_bytes_per_s.value_or(0) > 0) {
    roofline.dram_bytes_per_s = static_cast<double>(*device.memory_bytes_per_s);
  }
  if (!(roofline.dram_bytes_per_s > 0.0))
    roofline.dram_bytes_per_s = ratio(dram_bytes_per_s, counters.speed_of_light.dram);

  const auto add = [&](Arithmetic arithmetic, Figure flop, Figure roof) {
    if (roof > 0.0) roofline.roofs.push_back({arithmetic, *roof});
    const Figure rate = ratio(flop, seconds);
    if (!(rate > 0.0)) return;
    Roofline::Point point{arithmetic, *flop, *rate, ratio(rate, dram_bytes_per_s)};
    const Figure slope = times(point.flop_per_byte, roofline.dram_bytes_per_s);
    if (roof && slope) point.fraction_of_roof = fraction_of(rate, std::min(*roof, *slope));
    if (roof && dram_bytes_per_s == 0.0) point.fraction_of_roof = fraction_of(rate, roof);
    roofline.points.push_back(point);
  };
  for (const Precision& precision : kPrecisions) {
    const Figure fused_a_cycle = readings.value(
        formatted("sm__sass_thread_inst_executed_op_{}fma_pred_on.sum.peak_sustained", precision.letter));
    // Where there is no SASS to show them, constant loads are known by leaving the FP16 pipe untouched.
    const Portion* pipe = find_portion(counters.pipes, "fp16");
    const bool idle = precision.arithmetic == Arithmetic::fp16 && pipe != nullptr && pipe->fraction == 0;
    add(precision.arithmetic, idle ? 0 : flop_of(readings, precision, source),
        times(times(fused_a_cycle, 2 * precision.values), clock));
  }
  // The tensor peak depends on types, shapes and sparsity, so its roof is this kernel's rate with the pipe always busy.
  const Figure tensor = tensor_operations(readings);
  const Portion* pipe = find_portion(counters.pipes, "tensor");
  const Figure load = pipe != nullptr && pipe->fraction >= kLeastTensorLoad ? Figure(pipe->fraction) : std::nullopt;
  add(Arithmetic::tensor, tensor, ratio(ratio(tensor, seconds), load));
  std::ranges::stable_sort(roofline.points, std::ranges::greater(), &Roofline::Point::flop);
  return roofline;
}

}  // namespace kerf
