#include "analyze/consistency/ranges.h"

#include <algorithm>
#include <map>

#include "support/document/document.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// Some versions of PyTorch do not mark an open range, and give it the end of the trace. That shows where this many
// instances of one range hold the last event of their thread, and their ends differ far less than their starts.
constexpr size_t kLeastUnmarkedLeaks = 3;
constexpr int64_t kStartsPerEndSpread = 100;
constexpr size_t kMostNamed = 5;
constexpr size_t kNameWidth = 80;

using Key = std::tuple<ThreadId, StringId, std::string_view>;  // with the domain and the label

Key key_of(const Report& report, size_t range) {
  const RangeSite& site = report.ranges.site(range);
  return {site.thread, site.domain, range_label(report.strings[site.name])};
}

// By thread, the start of its last range or call, where open ranges may be unmarked.
std::vector<int64_t> last_starts(const Report& report) {
  std::vector<int64_t> last_ns(report.threads.size(), INT64_MAX);
  const auto is_pytorchs = [](const Recording& recording) { return recording.producer == "torch.profiler"; };
  if (std::ranges::none_of(report.recordings, is_pytorchs)) return last_ns;
  const auto scan = [&](const auto& table) {
    for (const auto event : table) {
      const ThreadId thread = table.site(event).thread;
      if (!is_pytorchs(report.recordings[report.threads[thread].recording])) continue;
      int64_t& last = last_ns[thread.index];
      last = last == INT64_MAX ? event.start_ns : std::max(last, event.start_ns);
    }
  };
  scan(report.ranges);
  scan(report.calls);
  return last_ns;
}

// The positions of the ranges that were open at the end, in order.
std::map<Key, std::vector<uint32_t>> find_open(const Report& report) {
  const EventTable<RangeSite>& ranges = report.ranges;
  const std::vector<int64_t> last_ns = last_starts(report);
  std::map<Key, std::vector<uint32_t>> open;
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    const RangeSite& site = ranges.site(i);
    if ((site.unclosed != 0 && site.kind != RangeKind::operation) ||
        (site.kind == RangeKind::push_pop && ranges.end_ns(i) > last_ns[site.thread.index])) {
      open[key_of(report, i)].push_back(i);
    }
  }
  for (auto& [key, positions] : open) {
    const uint32_t first = positions.front();
    const uint32_t last = positions.back();
    const bool unmarked_leaks = positions.size() >= kLeastUnmarkedLeaks &&
                                std::abs(ranges.end_ns(first) - ranges.end_ns(last)) <
                                    (ranges.start_ns(last) - ranges.start_ns(first)) / kStartsPerEndSpread;
    if (!unmarked_leaks) std::erase_if(positions, [&ranges](uint32_t i) { return ranges.site(i).unclosed == 0; });
  }
  std::erase_if(open, [](const auto& entry) { return entry.second.empty(); });
  return open;
}

// By position, the start of the next instance. A range that also nests in itself when it is closed is recursive, and
// has none.
std::map<uint32_t, int64_t> find_leaks(const Report& report, const std::map<Key, std::vector<uint32_t>>& open) {
  struct Instances {
    const std::vector<uint32_t>* open;
    Position waiting;
    int64_t closed_until_ns = INT64_MIN;
    bool recursive = false;
    std::vector<std::pair<uint32_t, int64_t>> leaks;
  };
  const EventTable<RangeSite>& ranges = report.ranges;
  std::map<Key, Instances> by_key;
  for (const auto& [key, positions] : open) by_key.emplace(key, Instances{&positions});
  std::vector<std::optional<Instances*>> of_site(ranges.sites.size());
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    std::optional<Instances*>& known = of_site[ranges.site_index(i)];
    if (!known) {
      const auto found = ranges.site(i).kind == RangeKind::push_pop ? by_key.find(key_of(report, i)) : by_key.end();
      known = found == by_key.end() ? nullptr : &found->second;
    }
    if (*known == nullptr) continue;
    Instances& instances = **known;
    if (instances.waiting && ranges.start_ns(i) < ranges.end_ns(*instances.waiting)) {
      instances.leaks.emplace_back(*instances.waiting, ranges.start_ns(i));
    }
    instances.waiting = std::ranges::binary_search(*instances.open, i) ? i : Position();
    if (instances.waiting) continue;
    instances.recursive = instances.recursive || ranges.end_ns(i) < instances.closed_until_ns;
    instances.closed_until_ns = std::max(instances.closed_until_ns, ranges.end_ns(i));
  }
  std::map<uint32_t, int64_t> leaks;
  for (const auto& [key, instances] : by_key) {
    if (!instances.recursive) leaks.insert(instances.leaks.begin(), instances.leaks.end());
  }
  return leaks;
}

// A leaked range that opened inside another ends with that one at the latest.
void end_ranges(EventTable<RangeSite>& ranges, const std::map<uint32_t, int64_t>& ends_ns) {
  std::map<ThreadId, int64_t> outer_ends_ns;
  std::map<uint32_t, uint32_t> closed_sites;
  EventRows mended;
  mended.reserve(ranges.size());
  auto next = ends_ns.begin();
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    int64_t end_ns = ranges.end_ns(i);
    uint32_t site = ranges.site_index(i);
    if (next != ends_ns.end() && next->first == i) {
      RangeSite closed = ranges.site(i);
      closed.unclosed = 0;
      int64_t& outer_ns = outer_ends_ns.try_emplace(closed.thread, INT64_MIN).first->second;
      if (outer_ns <= ranges.start_ns(i)) outer_ns = next->second;
      end_ns = std::min(next++->second, outer_ns);
      const auto [known, added] = closed_sites.try_emplace(site);
      if (added) known->second = ranges.sites.add(closed).index;
      site = known->second;
    }
    mended.append(ranges.start_ns(i), end_ns - ranges.start_ns(i), ranges.correlation(i), site);
  }
  mended.sort();
  static_cast<EventRows&>(ranges) = std::move(mended);
}

// Such as "'load', 'step' and 3 more".
std::string listed(const Doubt::Names& labels) {
  std::string text;
  size_t count = 0;
  for (const std::string& label : labels) {
    if (count++ == kMostNamed) return formatted("{} and {} more", text, labels.size() - kMostNamed);
    text += formatted("{}'{}'", text.empty() ? "" : ", ", fit_name(label, kNameWidth));
  }
  return text;
}

}  // namespace

std::vector<Doubt> close_leaked_ranges(Report& report) {
  const std::map<Key, std::vector<uint32_t>> open = find_open(report);
  if (open.empty()) return {};
  const std::map<uint32_t, int64_t> leaks = find_leaks(report, open);
  Doubt leaked{{Severity::warning, "unclosed-range"}};
  Doubt at_end{{Severity::note, "range-open-at-end"}};
  for (const auto& [key, positions] : open) {
    Doubt& doubt = leaks.contains(positions.front()) ? leaked : at_end;
    doubt.range_labels.emplace(std::get<std::string_view>(key));
    doubt.diagnostic.count += positions.size();
  }
  std::vector<Doubt> doubts;
  if (leaked.diagnostic.count > 0) {
    leaked.reason = formatted("the range {} is never closed", listed(leaked.range_labels));
    leaked.diagnostic.message =
        leaked.reason +
        ". Each instance is taken to end where the next starts, so it may hold too much. Give every push a pop";
    leaked.named_figures = Doubt::range_work | Doubt::range_host_time;
    doubts.push_back(std::move(leaked));
  }
  if (at_end.diagnostic.count > 0) {
    at_end.diagnostic.message =
        formatted("the range {} was still open when the recording ended", listed(at_end.range_labels));
    doubts.push_back(std::move(at_end));
  }
  if (!leaks.empty()) end_ranges(report.ranges, leaks);
  return doubts;
}

std::vector<Doubt> check_depth(const RangeTable& ranges) {
  if (ranges.too_deep == 0) return {};
  const std::string reason = formatted("some ranges are nested deeper than {} levels, the limit", kMostRangeLevels);
  const std::string message =
      formatted("{}, and count as the range around them: {}", reason, listed(ranges.too_deep_labels));
  return {{.diagnostic = {Severity::warning, "ranges-too-deep", message, ranges.too_deep},
           .reason = reason,
           .named_figures = Doubt::range_work | Doubt::range_host_time,
           .range_labels = ranges.too_deep_labels}};
}

}  // namespace kerf
