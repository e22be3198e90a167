#include "viewer/core/baseline.h"

#include <cmath>

#include "diff/account/compare.h"
#include "diff/wording.h"
#include "support/text/units.h"

namespace kerf::view {
namespace {

std::string format_change(double fraction) {
  if (fraction >= 9) return "×" + format_number(fraction + 1);
  return format_signed_percent(fraction);
}

const RunDigest& digest_of(const Contents& contents) { return contents.insights->digest(*contents.report); }

}  // namespace

Compared::Compared(std::shared_ptr<const Contents> base, const Contents& next)
    : version_(base->version << 32 | next.version),
      base_(std::move(base)),
      comparison_(compare(digest_of(*base_), digest_of(next))) {
  if (comparison_.steps && comparison_.basis == Basis::run) {
    of_step_ = compare(digest_of(*base_), digest_of(next), {.basis = Basis::step});
  }
  for (size_t i = 0; i < comparison_.kernels.size(); ++i) {
    const KernelChange& change = comparison_.kernels[i];
    if (change.new_name) kernels_[*change.new_name] = i;
    if (change.base_name) kernels_.emplace(*change.base_name, i);
  }
  for (size_t i = 0; i < comparison_.ranges.size(); ++i) ranges_.emplace(comparison_.ranges[i].path, i);
}

const KernelChange* Compared::kernel(std::string_view name) const {
  const auto found = kernels_.find(name);
  return found == kernels_.end() ? nullptr : &comparison_.kernels[found->second];
}

const RangeChange* Compared::range(std::string_view path) const {
  const auto found = ranges_.find(path);
  return found == ranges_.end() ? nullptr : &comparison_.ranges[found->second];
}

KernelId Compared::base_kernel(std::string_view name) const {
  const KernelChange* change = kernel(name);
  if (change == nullptr) return base_->insights->kernel_named(name);
  return change->base_name ? base_->insights->kernel_named(*change->base_name) : KernelId();
}

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::faster) return Tone::good;
  if (verdict == Verdict::slower) return Tone::bad;
  if (verdict == Verdict::same) return Tone::dim;
  return verdict == Verdict::inconclusive ? Tone::warning : Tone::baseline;
}

Cell change_cell(const Change* change) {
  Cell cell = number_cell(change == nullptr ? std::nullopt : change->fraction(), format_change);
  if (change == nullptr) return cell;
  if (change->verdict == Verdict::added) cell.text = "new";
  if (change->verdict == Verdict::removed) cell.text = "gone";
  cell.tone = tone_of(change->verdict);
  return cell;
}

Cell change_cell(std::optional<double> base, std::optional<double> next) {
  const std::optional<double> fraction = MetricChange{.base_value = base, .new_value = next}.fraction();
  Cell cell = number_cell(fraction, format_change);
  cell.tone = fraction && std::abs(*fraction) >= 0.0005 ? Tone::baseline : Tone::dim;
  return cell;
}

Cell delta_cell(int64_t delta_ns, Tone tone) { return {format_delta(delta_ns), static_cast<double>(delta_ns), tone}; }

}  // namespace kerf::view
