#include "viewer/pages/compare/waterfall.h"

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::view {
namespace {

constexpr size_t kKernels = 10;

bool is_work(const SpanPart& part) {
  return part.kind == SpanPart::Kind::kernel || part.kind == SpanPart::Kind::copies ||
         part.kind == SpanPart::Kind::memsets;
}

std::vector<Bar> bars_of(const Comparison& comparison, const std::vector<SpanPart>& parts) {
  Change whole;
  for (const SpanPart& part : parts) {
    whole.base_ns += part.base_ns;
    whole.new_ns += part.new_ns;
  }
  const auto total = [](const char* name, int64_t ns, ImU32 colour) {
    return Bar{name, 0, static_cast<double>(ns), colour, duration_cell(ns)};
  };
  std::vector<Bar> bars = {total("Baseline", whole.base_ns, palette().baseline)};
  for (const SpanPart& part : parts) {
    const double from = bars.back().to;
    const bool same =
        part.delta_ns() == 0 || (part.kernel && comparison.kernels[*part.kernel].time.verdict == Verdict::same);
    const Tone tone = same ? Tone::dim : part.delta_ns() < 0 ? Tone::good : Tone::bad;
    bars.push_back({part.label, from, from + static_cast<double>(part.delta_ns()), palette().of(tone),
                    delta_cell(part.delta_ns(), tone), std::nullopt,
                    formatted("{} → {}: {}", format_duration(part.base_ns), format_duration(part.new_ns), part.label)});
  }
  bars.push_back(total("This report", whole.new_ns, palette().series[6]));
  return bars;
}

}  // namespace

void Waterfall::draw(PageContext& context, ImVec2 size) {
  const Compared& compared = *context.compared;
  const bool has_span = compared.comparison().span.has_value();
  const bool has_step = compared.of_step() && compared.of_step()->span;
  if (!made_for_ && has_step && compared.of_step()->steps->breakdown.size() > 1) total_ = Total::step;
  if ((total_ == Total::span && !has_span) || (total_ == Total::step && !has_step)) total_ = Total::gpu_time;
  const Card card("waterfall", "Change in", size);
  const auto offer = [&](std::string_view title, Total which, bool available, std::string_view help) {
    if (!available) return;
    ImGui::SameLine(0, which == Total::gpu_time ? 6 : 0);
    if (tab(title, total_ == which, 21)) total_ = which;
    tooltip(help);
  };
  offer("GPU time", Total::gpu_time, true, "The sum of kernels, copies and memsets");
  offer("span", Total::span, has_span, "From the first GPU work to the last, with the idle time between");
  offer("step", Total::step, has_step, "The mean step after warm-up, with its idle time");

  const Comparison& comparison = total_ == Total::step ? *compared.of_step() : compared.comparison();
  const bool by_range = total_ == Total::step && comparison.steps->breakdown.size() > 1;
  if (const std::pair key(context.version(), total_); std::exchange(made_for_, key) != key) {
    parts_ = by_range ? step_waterfall(comparison, kKernels) : folded_waterfall(comparison, kKernels);
    if (total_ == Total::gpu_time) std::erase_if(parts_, std::not_fn(is_work));
  }
  const std::vector<Bar> bars = bars_of(comparison, parts_);
  const auto [least, most] = std::ranges::minmax(bars, {}, &Bar::to);
  // Small changes to a large total would be hairlines.
  const double low = most.to > least.to && least.to > 0.75 * most.to ? least.to - (most.to - least.to) / 3 : 0;
  const std::optional<size_t> row = bar_chart("bars", bars, low, most.to, ImGui::GetContentRegionAvail().x * 0.4F);
  if (low > 0) {
    const FontScope font(kSmallSize);
    label("The axis starts at " + format_duration(low) + ".", Tone::dim);
  }
  if (!row || *row == 0 || *row > parts_.size()) return;
  if (const std::optional<size_t> kernel = parts_[*row - 1].kernel)
    context.selection.kernel = comparison.kernels[*kernel].name();
}

}  // namespace kerf::view
