#include "diff/comparison.h"

#include <algorithm>
#include <cstdlib>
#include "support/text/units.h"

namespace kerf {

std::string_view to_string(Basis basis) { return basis == Basis::run ? "run" : "step"; }

std::string_view to_string(Pairing pairing) {
  switch (pairing) {
    case Pairing::none:
      return "none";
    case Pairing::user:
      return "user";
    case Pairing::name:
      return "name";
    case Pairing::parameters:
      return "parameters";
    case Pairing::suffix:
      return "suffix";
    case Pairing::template_arguments:
      return "template_arguments";
    case Pairing::inferred:
      return "inferred";
  }
  return {};
}

std::string_view to_string(SpanPart::Kind kind) {
  switch (kind) {
    case SpanPart::Kind::kernel:
      return "kernel";
    case SpanPart::Kind::copies:
      return "copies";
    case SpanPart::Kind::memsets:
      return "memsets";
    case SpanPart::Kind::overlap:
      return "overlap";
    case SpanPart::Kind::idle:
      return "idle";
    case SpanPart::Kind::warm_up_idle:
      return "warm_up_idle";
    case SpanPart::Kind::outside_idle:
      return "outside_idle";
  }
  return {};
}

std::optional<double> MetricChange::fraction() const {
  if (!base_value || !new_value) return std::nullopt;
  if (*base_value == *new_value) return 0;
  return *base_value == 0 ? std::nullopt : std::optional(*new_value / *base_value - 1);
}

std::vector<SpanPart> step_waterfall(const Comparison& comparison, size_t max_parts) {
  std::vector<SpanPart> parts;
  for (const StepPartChange& change : comparison.steps->breakdown) {
    const std::string where = change.range.empty() ? "" : change.range + ": ";
    parts.push_back({SpanPart::Kind::kernel, where + "GPU work", std::nullopt, change.base_gpu_ns, change.new_gpu_ns});
    parts.push_back({SpanPart::Kind::idle, where + "idle", std::nullopt, change.wall_time.base_ns - change.base_gpu_ns,
                     change.wall_time.new_ns - change.new_gpu_ns});
  }
  std::ranges::stable_sort(parts, {}, [](const SpanPart& part) { return -std::abs(part.delta_ns()); });
  while (parts.size() > max_parts + 1) {
    const SpanPart last = std::move(parts.back());
    parts.pop_back();
    parts.back() = {last.kind, "the rest", std::nullopt, parts.back().base_ns + last.base_ns,
                    parts.back().new_ns + last.new_ns};
  }
  return parts;
}

std::vector<SpanPart> folded_waterfall(const Comparison& comparison, size_t max_kernels) {
  const size_t kernels = comparison.kernels.size();
  const size_t kept = max_kernels > 0 && kernels <= max_kernels + 1 ? kernels : max_kernels;
  std::vector<SpanPart> parts;
  for (size_t i = 0; i < comparison.waterfall.size(); ++i) {
    const SpanPart& part = comparison.waterfall[i];
    if (i < kept || i >= kernels) {
      parts.push_back(part);
      continue;
    }
    if (i == kept) parts.push_back({.label = kept > 0 ? format_count(kernels - kept) + " other kernels" : "kernels"});
    parts.back().base_ns += part.base_ns;
    parts.back().new_ns += part.new_ns;
    parts.back().early += part.early;
  }
  std::erase_if(parts, [](const SpanPart& part) { return part.base_ns == 0 && part.new_ns == 0 && !part.early.any(); });
  return parts;
}

std::vector<std::pair<std::string, std::string>> tags_of(const std::vector<ComparedRun>& runs) {
  std::vector<std::pair<std::string, std::string>> tags;
  for (const ComparedRun& run : runs) {
    for (const auto& tag : run.tags) {
      if (std::ranges::count(tags, tag) == 0) tags.push_back(tag);
    }
  }
  return tags;
}

}  // namespace kerf
