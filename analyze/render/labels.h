// Words and cells that several parts of a document use.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "analyze/analysis.h"
#include "support/document/document.h"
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

inline Cell share_cell(int64_t part, int64_t whole) {
  if (whole <= 0) return kAbsentText;
  const double share = static_cast<double>(part) / static_cast<double>(whole);
  Cell cell = format_percent(share);
  cell.bar = share;
  return cell;
}

// Such as "128" or "16x16".
inline std::string dimensions_text(Dim3 size) {
  if (!size.known()) return kAbsentText;
  if (size.z > 1) return formatted("{}x{}x{}", size.x, size.y, size.z);
  return size.y > 1 ? formatted("{}x{}", size.x, size.y) : std::to_string(size.x);
}

inline size_t count_warnings(const Analysis& analysis) {
  return static_cast<size_t>(std::ranges::count(analysis.findings, Severity::warning, &Finding::severity));
}

}  // namespace kerf
