#include "analyze/steps/from_ranges.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>

#include "analyze/join/range_names.h"

namespace kerf {
namespace {

// The share of launches or of kernel time that ranges named as steps must hold, so that they are no inner loop.
constexpr double kShareOfNamedStep = 0.5;
constexpr double kShareOfOtherKind = 0.02;
// Without such a name it takes more of both, and enough instances to show a loop.
constexpr double kShareOfUnnamedStep = 0.8;
constexpr size_t kLeastUnnamedSteps = 3;

using Rows = std::vector<RangeId>;

class StepRows {
 public:
  StepRows(const RangeTable& ranges, size_t processes)
      : ranges_(ranges), all_(ranges.all_work()), processes_(processes) {}

  // The outermost rows with work that pass, the one with most pieces first.
  template <class Test>
  Rows where(const Test& test) const {
    Rows rows;
    std::vector<bool> inside(ranges_.rows.size());
    for (const RangeSummary& row : ranges_.rows) {
      const RangeId id = ranges_.rows.id_of(row);
      inside[id.index] = row.parent.valid() && inside[row.parent.index];
      if (inside[id.index] || row.instances == 0 || row.total.pieces() == 0 || !test(row)) continue;
      inside[id.index] = true;
      rows.push_back(id);
    }
    std::ranges::stable_sort(rows, std::greater(), [this](RangeId id) { return ranges_.rows[id].total.pieces(); });
    return rows;
  }

  Rows choose() const {
    Rows rows = where([](const RangeSummary& row) { return serving_phase(row.label()).has_value(); });
    if (shares(rows).second >= kShareOfNamedStep) return rows;
    rows = where([](const RangeSummary& row) { return row.label() == "ProfilerStep"; });
    if (!rows.empty()) return {rows.front()};
    rows = named();
    if (!rows.empty()) return rows;
    rows = where([this](const RangeSummary& row) {
      return row.instances >= kLeastUnnamedSteps * processes_ &&
             shares({ranges_.rows.id_of(row)}).first >= kShareOfUnnamedStep;
    });
    rows.resize(std::min<size_t>(rows.size(), 1));
    return rows;
  }

 private:
  // Of launches and of kernel time, the smaller first.
  std::pair<double, double> shares(const Rows& rows) const {
    WorkTotals sum;
    for (const RangeId row : rows) sum.add(ranges_.rows[row].total);
    const auto ratio = [](auto part, auto whole) {
      return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
    };
    return std::minmax({ratio(sum.pieces(), all_.pieces()), ratio(sum.kernel_ns, all_.kernel_ns)});
  }

  // Such as "train_step" with "eval_step". A "batch" beside a "step" is a part of it.
  Rows named() const {
    const auto is_named = [this](const RangeSummary& row) {
      return names_a_step(row.label()) && row.instances > processes_;
    };
    const Rows first = where([&](const RangeSummary& row) {
      return is_named(row) && shares({ranges_.rows.id_of(row)}).second >= kShareOfNamedStep;
    });
    const Rows leading = first.empty() ? where(is_named) : first;
    if (leading.empty()) return {};
    const RangeSummary& lead = ranges_.rows[leading.front()];
    Rows rows = where([&](const RangeSummary& row) {
      const RangeId id = ranges_.rows.id_of(row);
      return &row == &lead || (is_named(row) && step_word(row.label()) == step_word(lead.label()) &&
                               row.total.kernel_launches > 0 && !holds(id, leading.front()) &&
                               shares({id}).second >= kShareOfOtherKind && !names_set_up(ranges_.path(id)));
    });
    return shares(rows).second >= kShareOfNamedStep ? rows : Rows();
  }

  bool holds(RangeId outer, RangeId row) const {
    while (row.valid() && row != outer) row = ranges_.rows[row].parent;
    return row.valid();
  }

  const RangeTable& ranges_;
  WorkTotals all_;
  size_t processes_;
};

// A step that only computes on the host has other operators, and fewer or many more.
size_t count_unrecorded(const Report& report, const std::vector<Step>& steps) {
  constexpr int64_t kLeastOperators = 5;
  std::vector<int64_t> counts;
  for (const Step& step : steps) {
    if (step.work.pieces() > 0) counts.push_back(static_cast<int64_t>(step.operators));
  }
  const int64_t usual = counts.empty() ? 0 : lower_median(std::move(counts));
  return static_cast<size_t>(std::ranges::count_if(steps, [&](const Step& step) {
    return step.work.pieces() == 0 && usual >= kLeastOperators &&
           std::abs(static_cast<int64_t>(step.operators) - usual) <= usual / 10 &&
           report.calls.first_at_or_after(step.host.start_ns) == report.calls.first_at_or_after(step.host.end_ns);
  }));
}

std::string kind_name(const RangeTable& ranges, const Rows& rows, RangeId id) {
  const RangeSummary& row = ranges.rows[id];
  if (const std::optional<std::string> phase = serving_phase(row.label())) return *phase;
  const auto namesakes =
      std::ranges::count(rows, row.name, [&ranges](RangeId other) { return ranges.rows[other].name; });
  return namesakes > 1 ? ranges.path(id) : row.name;
}

// None if instances overlap: threads that take their turns side by side have no common steps.
std::optional<std::vector<Steps>> collect(const Report& report, const Attribution& attribution,
                                          const RangeTable& ranges, const KernelTable& kernels, const Rows& rows) {
  std::vector<std::string> names(ranges.rows.size());
  for (const RangeId row : rows) names[row.index] = kind_name(ranges, rows, row);
  std::vector<Step> steps;
  std::vector<TimeSpan> last(report.recordings.size(), {-kMaxTimeNs, -kMaxTimeNs});
  const Unrecorded unrecorded(report);
  LargeVector<Position> step_of_range;
  for (uint32_t range = 0; range < report.ranges.size(); ++range) {
    const RangeSite& site = report.ranges.site(range);
    const Position parent = attribution.parent_of_range[range];
    step_of_range.push_back(parent ? step_of_range[*parent] : Position());
    if (step_of_range[range] && site.kind == RangeKind::operation) ++steps[*step_of_range[range]].operators;
    const RangeId row = ranges.row_of_range[range];
    if (step_of_range[range] || !row.valid() || names[row.index].empty()) continue;
    const uint32_t process = report.recording_of(site).index;
    const TimeSpan host = {report.ranges.start_ns(range), report.ranges.end_ns(range)};
    if (host.start_ns < last[process].end_ns - last[process].duration_ns() / 100) return std::nullopt;
    if (site.unclosed != 0 || unrecorded.by_recording[process].overlaps(host)) continue;
    last[process] = host;
    step_of_range[range] = static_cast<uint32_t>(steps.size());
    steps.push_back({range, site.thread, host});
  }
  const auto step_at = [&](Position range) {
    return range && step_of_range[*range] ? &steps[*step_of_range[*range]] : nullptr;
  };
  for_each_run(report, attribution, kernels, [&](const WorkRun& work) {
    Step* step = step_at(work.range);
    if (step == nullptr) return;
    step->work.add(work.totals);
    step->disturbed = step->disturbed || work.disturbed;
    if (work.span) extend(step->gpu, *work.span);
  });

  std::map<std::pair<RecordingId, std::string_view>, Steps> by_name;
  const auto kind_of = [&](const Step& step) -> Steps& {
    const RecordingId process = report.threads[step.thread].recording;
    const std::string& name = names[ranges.row_of_range[*step.range].index];
    return by_name.try_emplace({process, name}, Steps{process, name}).first->second;
  };
  for (const Step& step : steps) kind_of(step).steps.push_back(step);
  for (auto& [key, kind] : by_name) kind.unrecorded_count = count_unrecorded(report, kind.steps);
  for (const uint32_t call : attribution.unmatched.cut_launches) {
    const Step* step = step_at(attribution.range_of_call[call]);
    if (step != nullptr) std::ranges::lower_bound(kind_of(*step).steps, step->range, {}, &Step::range)->work = {};
  }
  std::vector<Steps> kinds;
  kinds.reserve(by_name.size());
  for (auto& [key, kind] : by_name) kinds.push_back(std::move(kind));
  return kinds;
}

}  // namespace

std::optional<std::vector<Steps>> steps_from_ranges(const Report& report, const Attribution& attribution,
                                                    const RangeTable& ranges, const KernelTable& kernels,
                                                    const Pattern* pattern) {
  std::vector<bool> has_ranges(report.recordings.size());
  for (size_t i = 0; i < report.ranges.size(); ++i) has_ranges[report.recording_of(report.ranges.site(i)).index] = true;
  const StepRows all(ranges, static_cast<size_t>(std::ranges::count(has_ranges, true)));
  const Rows rows = pattern == nullptr ? all.choose() : all.where([&](const RangeSummary& row) {
    return pattern->matches(row.name) || pattern->matches(ranges.path(ranges.rows.id_of(row)));
  });
  if (rows.empty()) return std::nullopt;
  std::optional<std::vector<Steps>> kinds = collect(report, attribution, ranges, kernels, rows);
  if (!kinds && rows.size() > 1) kinds = collect(report, attribution, ranges, kernels, {rows.front()});
  return std::move(kinds).value_or(std::vector<Steps>());
}

}  // namespace kerf
