#include "viewer/core/timeline/search.h"

#include <algorithm>

#include "viewer/core/timeline/names.h"

namespace kerf::view {
namespace {

// Orders all events, also those that start together.
using Key = std::pair<int64_t, EventRef>;

std::optional<Key> neighbour(const Lane& lane, const EventTables& tables, Key from, bool inclusive, bool forward) {
  const auto key_at = [&](size_t i) { return Key(tables.start_ns(lane[i]), lane[i]); };
  const auto better = [&](const std::optional<Key>& best, Key key) { return !best || (key < *best) == forward; };
  std::optional<Key> best;
  const auto consider_those_at = [&](int64_t time_ns) {
    for (size_t i = lane.first_at_or_after(tables, time_ns); i < lane.size() && key_at(i).first == time_ns; ++i) {
      const Key key = key_at(i);
      const bool beyond = forward ? key > from || (inclusive && key == from) : key < from;
      if (beyond && better(best, key)) best = key;
    }
  };
  consider_those_at(from.first);
  const size_t next = lane.first_at_or_after(tables, from.first + (forward ? 1 : 0));
  if (forward ? next < lane.size() : next > 0) consider_those_at(key_at(forward ? next : next - 1).first);
  return best;
}

}  // namespace

std::optional<EventRef> Matches::step(const EventTables& tables, std::optional<EventRef> from, int64_t time_ns,
                                      bool forward) const {
  const Key start = from ? Key(tables.start_ns(*from), *from) : Key(time_ns, {});
  const Key far_end = {forward ? kAllTime.start_ns - 1 : kAllTime.end_ns, {}};
  for (const Key& origin : {start, far_end}) {
    std::optional<Key> best;
    for (const std::vector<Lane>& track : lanes) {
      for (const Lane& lane : track) {
        const std::optional<Key> found = neighbour(lane, tables, origin, !from, forward);
        if (found && (!best || (*found < *best) == forward)) best = found;
      }
    }
    if (best) return best->second;
  }
  return std::nullopt;
}

Matches find_matches(const Timeline& timeline, const Report& report,
                     const std::function<bool(EventKind, std::string_view name)>& wanted) {
  std::array<std::vector<bool>, kEventKinds> by_site;
  std::array<bool, kEventKinds> any{};
  for (size_t index = 0; index < static_cast<size_t>(EventKind::projected); ++index) {
    const auto kind = static_cast<EventKind>(index);
    for (uint32_t site = 0; site < site_count(report, kind); ++site) {
      by_site[index].push_back(wanted(kind, site_name(report, kind, site)));
      any[index] = any[index] || by_site[index].back();
    }
  }
  Matches matches;
  for (const Track& track : timeline.tracks) {
    std::vector<Lane>& found = matches.lanes.emplace_back();
    if (!track.lanes) continue;
    const EventRef sample = track.lanes->front()[0];
    if (work_of(sample) ? !any[0] && !any[1] && !any[2] : !any[static_cast<size_t>(sample.kind())]) continue;
    const size_t count_before = matches.count;
    for (const Lane& lane : *track.lanes) {
      Lane& kept = found.emplace_back();
      for (size_t i = 0; i < lane.size(); ++i) {
        const EventRef event = lane[i];
        if (!by_site[static_cast<size_t>(event.kind())][timeline.tables.site_index(event)]) continue;
        kept.append(event, timeline.tables.start_ns(event), timeline.tables.duration_ns(event));
      }
      matches.count += kept.size();
    }
    if (matches.count == count_before) found.clear();
  }
  return matches;
}

}  // namespace kerf::view
