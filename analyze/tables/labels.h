// Words and cells that tables and documents share.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "analyze/analysis.h"
#include "support/table/data_table.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

template <class T>
std::string duration_cell(T ns) {
  return format_duration(static_cast<double>(ns));
}
template <class T>
std::string duration_cell(const std::optional<T>& ns) {
  return ns ? duration_cell(*ns) : kAbsentText;
}

inline std::optional<double> share_of(int64_t part, int64_t whole) {
  return whole > 0 ? std::optional(static_cast<double>(part) / static_cast<double>(whole)) : std::nullopt;
}

inline Cell share_cell(int64_t part, int64_t whole) {
  const std::optional<double> share = share_of(part, whole);
  return format_value(share ? DataValue(*share) : DataValue(), DataUnit::share);
}

// Such as "128" or "16x16".
inline std::string dimensions_text(Dim3 size) {
  if (!size.known()) return kAbsentText;
  if (size.z > 1) return formatted("{}x{}x{}", size.x, size.y, size.z);
  return size.y > 1 ? formatted("{}x{}", size.x, size.y) : std::to_string(size.x);
}

// An empty one for a summary, so that its tables have columns and no rows.
inline const TimelineAnalysis& timeline_of(const Analysis& analysis) {
  static const TimelineAnalysis none;
  return analysis.timeline ? *analysis.timeline : none;
}

inline const std::string& label_of(const Analysis& analysis, const std::string& kernel_name) {
  const KernelSummary* kernel = analysis.summary.kernels.find(kernel_name);
  return kernel == nullptr ? kernel_name
                           : analysis.details[analysis.summary.kernels.rows.id_of(*kernel).index].kind.label;
}

// Otherwise categories, being guessed from names, say little.
inline bool has_library_kernels(const Analysis& analysis) {
  return std::ranges::any_of(analysis.details,
                             [](const KernelDetails& kernel) { return !kernel.kind.library.empty(); });
}

inline size_t count_warnings(const Analysis& analysis) {
  return static_cast<size_t>(std::ranges::count(analysis.findings, Severity::warning, &Finding::severity));
}

}  // namespace kerf
