// What release 0.1's headers offered and Kerf itself must no longer use. Installed as format/model/release_0_1.h.
#pragma once

#include "format/model/report.h"

namespace kerf {

// The eight tables of format 1.0, and never more: a program may bind them by position, or have an overload for each.
// event_tables() and for_each_event_table() give all.
template <class AnyReport>
auto tables_of(AnyReport& report) {
  return std::tie(report.kernels, report.copies, report.memsets, report.calls, report.ranges, report.syncs,
                  report.memory, report.migrations);
}

template <class AnyReport, class Visit>
void for_each_table(AnyReport& report, const Visit& visit) {
  std::apply([&visit](auto&... tables) { (visit(tables), ...); }, tables_of(report));
}

}  // namespace kerf
