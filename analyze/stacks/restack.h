// Gives the events of a table other stacks.
#pragma once

#include <map>

#include "format/model/report.h"

namespace kerf {

// Calls `stack_of(i)` for each event in order. Its events keep their sites until the last of those returns.
template <class Site, class StackOf>
void restack(EventTable<Site>& table, const StackOf& stack_of) {
  std::map<std::pair<uint32_t, FrameId>, uint32_t> sites;
  EventRows rows;
  rows.reserve(table.size());
  for (size_t i = 0; i < table.size(); ++i) {
    const FrameId stack = stack_of(i);
    uint32_t index = table.site_index(i);
    if (stack != table.site(i).stack) {
      const auto [entry, added] = sites.try_emplace({index, stack});
      if (added) {
        Site site = table.site(i);
        site.stack = stack;
        entry->second = table.sites.add(site).index;
      }
      index = entry->second;
    }
    rows.append(table.start_ns(i), table.duration_ns(i), table.correlation(i), index);
  }
  static_cast<EventRows&>(table) = std::move(rows);
}

}  // namespace kerf
