#include "analyze/load/filter.h"

#include <algorithm>
#include <map>

#include "analyze/consistency/durations.h"
#include "analyze/consistency/work.h"
#include "analyze/kernel/live/sharing.h"
#include "analyze/labels/kernel_patterns.h"
#include "analyze/pattern/pattern.h"
#include "analyze/steps/steps.h"
#include "analyze/summary/summary.h"
#include "analyze/timeline/overlap.h"
#include "support/cli/command_line.h"
#include "support/error.h"
#include "support/text/escape.h"

namespace kerf {
namespace {

template <class T, class... Types>
concept OneOf = (std::is_same_v<T, Types> || ...);

TimeSpan window_of(const Filter& filter, int64_t origin_ns) {
  TimeSpan window = kAllTime;
  if (!filter.from.empty()) window.start_ns = origin_ns + parse_duration_ns(filter.from, "--from");
  if (!filter.to.empty()) window.end_ns = origin_ns + parse_duration_ns(filter.to, "--to");
  return window;
}

std::string spell(const Filter& filter) {
  std::vector<std::string> words;
  const auto text = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  const auto number = [&](const char* option, std::optional<int64_t> value) {
    if (value) text(option, std::to_string(*value));
  };
  text("--kernel", filter.kernel);
  text("--range", filter.range);
  text("--from", filter.from);
  text("--to", filter.to);
  number("--device", filter.device);
  number("--process", filter.process);
  number("--rank", filter.rank);
  number("--skip-steps", filter.skip_steps);
  if (filter.skip_warm_up) words.emplace_back("--skip-warmup");
  return shell_command(words);
}

void keep_only(EventRows& rows, const std::vector<bool>& kept) {
  EventRows result;
  result.reserve(static_cast<size_t>(std::count(kept.begin(), kept.end(), true)));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (kept[i]) result.append(rows.start_ns(i), rows.duration_ns(i), rows.correlation(i), rows.site_index(i));
  }
  rows = std::move(result);
}

// Like a range that was never closed, one that is cut is no whole step.
void mark_unclosed(EventTable<RangeSite>& ranges, const std::vector<bool>& cut, const std::vector<bool>& kept) {
  EventRows marked;
  marked.reserve(ranges.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    uint32_t site = ranges.site_index(i);
    if (cut[i] && kept[i]) {
      RangeSite unclosed = ranges.site(i);
      unclosed.unclosed = 1;
      site = ranges.sites.add(unclosed).index;
    }
    marked.append(ranges.start_ns(i), ranges.duration_ns(i), ranges.correlation(i), site);
  }
  static_cast<EventRows&>(ranges) = std::move(marked);
}

// Whether kernels that were kept seem to have run alone, where they had company.
bool lost_neighbours(const std::vector<Overlap>& before, const std::vector<Overlap>& after) {
  constexpr double kNegligible = 0.1;
  for (size_t site = 0; site < after.size(); ++site) {
    if (after[site].total_ns > 0 && before[site].fraction() > after[site].fraction() + kNegligible) return true;
  }
  return false;
}

// Decides event by event, on the report as it was.
class Selection {
 public:
  Selection(const Report& report, const Filter& filter, int64_t origin_ns)
      : report_(report),
        filter_(filter),
        window_(window_of(filter, origin_ns)),
        attribution_(attribute(report)),
        kernels_(summarize_kernels(report)),
        ranges_(summarize_ranges(report, attribution_, kernels_)),
        first_ns_(report.recordings.size(), INT64_MIN) {
    const std::vector<bool> named = match_kernels(report, Pattern(filter.kernel, "--kernel"), filter.patterns);
    for (const KernelSite& site : report.kernels.sites)
      kernel_sites_.push_back(passes(site.stream) && named[kernel_sites_.size()]);
    if (!filter.range.empty()) match_ranges();
    steps_ = find_steps(report_, attribution_, ranges_, kernels_, {.steps = filter.steps, .patterns = filter.patterns});
    if (filter.skip_steps.value_or(0) > 0 || filter.skip_warm_up) skip_steps();
  }

  bool passes(RecordingId id) const {
    const Recording& recording = report_.recordings[id];
    return is(filter_.process, recording.pid) && is(filter_.rank, recording.rank);
  }
  bool passes(DeviceId id) const {
    return !filter_.device || (id.valid() && is(filter_.device, report_.devices[id].ordinal));
  }
  bool passes(StreamId id) const { return passes(report_.streams[id].recording) && passes(report_.streams[id].device); }
  bool passes(Id<KernelSite> site) const { return kernel_sites_[site.index]; }
  bool passes(RecordingId recording, int64_t time_ns) const {
    return passes(recording) && time_ns >= std::max(window_.start_ns, first_ns_[recording.index]) &&
           time_ns < window_.end_ns;
  }

  // A flag for each event.
  using Flags = PerEventTable<std::vector<bool>>;

  Flags select() const {
    Flags kept;
    for_each_event_table(report_, [&](const auto& table) {
      kept[table].resize(table.size());
      select(table, kept[table]);
    });
    select_by_launch(kept);
    return kept;
  }

  // A flag for each range: --from or --to drops some of its work.
  std::vector<bool> cut_ranges() const {
    std::vector<bool> cut(report_.ranges.size());
    for (const TimeSpan outside :
         {TimeSpan{kAllTime.start_ns, window_.start_ns}, TimeSpan{window_.end_ns, kAllTime.end_ns}}) {
      for_each_work(report_, outside, [&](const Work& work) {
        Position range = attribution_.range_of(work.ref);
        for (; range && !cut[*range]; range = attribution_.parent_of_range[*range]) cut[*range] = true;
      });
    }
    return cut;
  }

  // A launch without work might have been of any kernel or device, and work without a launch in any range.
  std::vector<Doubt> check_kept_work() const {
    const KeptEvents kept = {
        [this](uint32_t call) { return passes(report_.calls, call) && in_range(attribution_.range_of_call[call]); },
        [this](const Work& work) {
          return attribution_.call_of(work.ref) ? passes(work) : passes_but_for_range(work);
        }};
    std::vector<Doubt> doubts =
        check_work(report_, attribution_, find_impossible_work(report_, attribution_), kernels_, ranges_, kept);
    for (Doubt& doubt : doubts) {
      if (!filter_.range.empty() && (doubt.figures & Doubt::range_work) != 0)
        doubt.figures |= Doubt::run_totals | Doubt::kernel_totals;
      if (!filter_.kernel.empty()) doubt.slight = false;
    }
    return doubts;
  }

  // With only what infer_steps() fills in, less the work.
  std::vector<Steps> inferred_steps_left_whole() const {
    std::vector<Steps> kinds;
    for (const Steps& kind : steps_) {
      if (kind.source != StepSource::inferred) continue;
      Steps& left = kinds.emplace_back(Steps{kind.recording, kind.name, kind.source});
      left.follows_tuning = kind.follows_tuning;
      for (const Step& step : kind.steps) {
        if (passes(kind.recording, step.window.start_ns) && step.host.start_ns >= first_ns_[kind.recording.index] &&
            step.window.end_ns <= window_.end_ns)
          left.steps.push_back({.thread = step.thread, .host = step.host});
      }
    }
    return kinds;
  }

  std::vector<int64_t> ends_of_earlier_work_ns() const {
    std::vector<int64_t> ends_ns(first_ns_.size(), INT64_MIN);
    if (filter_.from.empty() && !filter_.skip_steps && !filter_.skip_warm_up) return ends_ns;
    for_each_work(report_, kAllTime, [&](const Work& work) {
      int64_t& end_ns = ends_ns[report_.streams[work.stream].recording.index];
      if (has_duration(work.timing) && is_earlier(work)) end_ns = std::max(end_ns, work.end_ns);
    });
    return ends_ns;
  }

  Scope::Kept kept() const {
    if (!filter_.kernel.empty() || matched_operator_) return Scope::Kept::kernels;
    return filter_.range.empty() ? Scope::Kept::all_work : Scope::Kept::ranges;
  }
  bool lacks_steps() const { return lacks_steps_; }

 private:
  static bool is(std::optional<int64_t> wanted, Maybe<uint32_t> actual) {
    return !wanted || (actual && *wanted == int64_t{*actual});
  }

  template <class Site>
  bool passes(const EventTable<Site>& table, size_t i) const {
    return passes(report_.recording_of(table.site(i)), table.start_ns(i));
  }

  bool passes_but_for_range(const Work& work) const {
    const bool site_passes = work.ref.kind == WorkKind::kernel ? passes(report_.kernels[work.ref.index].site)
                                                               : filter_.kernel.empty() && passes(work.stream);
    return site_passes && !is_earlier(work) && work.start_ns < window_.end_ns;
  }

  bool is_earlier(const Work& work) const {
    const Position call = attribution_.call_of(work.ref);
    const int64_t launched_ns = call ? report_.calls.start_ns(*call) : work.start_ns;
    return work.start_ns < window_.start_ns || launched_ns < first_ns_[report_.streams[work.stream].recording.index];
  }

  bool passes(const Work& work) const {
    if (!passes_but_for_range(work)) return false;
    if (in_range(attribution_.range_of(work.ref))) return true;
    const RangeId row = ranges_.row_of(report_, attribution_, work.ref);
    return row.valid() && matching_rows_[row.index];
  }

  // A call stays with the work that it launched, and a range with its calls.
  void select_by_launch(Flags& kept) const {
    std::vector<bool>& calls = kept[report_.calls];
    std::vector<bool>& ranges = kept[report_.ranges];
    for_each_work(report_, kAllTime, [&](const Work& work) {
      const bool keep = passes(work);
      (work.ref.kind == WorkKind::kernel ? kept[report_.kernels]
       : work.ref.kind == WorkKind::copy ? kept[report_.copies]
                                         : kept[report_.memsets])[work.ref.index] = keep;
      const Position call = attribution_.call_of(work.ref);
      if (call && keep) calls[*call] = true;
    });
    for (size_t i = 0; i < calls.size(); ++i) {
      const Position range = attribution_.range_of_call[i];
      if (!attribution_.launches[i]) calls[i] = filter_.kernel.empty() && passes(report_.calls, i) && in_range(range);
      if (calls[i] && range) ranges[*range] = true;
    }
    for (size_t i = ranges.size(); i-- > 0;) {
      if (filter_.kernel.empty() && passes(report_.ranges, i) && in_range(static_cast<uint32_t>(i))) ranges[i] = true;
      if (const Position parent = attribution_.parent_of_range[i]; parent && ranges[i]) ranges[*parent] = true;
    }
  }

  bool all_work() const { return filter_.kernel.empty() && filter_.range.empty(); }

  // Each kind of event needs an overload of select(). Those of the first are left to select_by_launch().
  template <OneOf<KernelSite, CopySite, MemsetSite, CallSite, RangeSite> Site>
  void select(const EventTable<Site>& /*table*/, std::vector<bool>& /*kept*/) const {}

  void select(const EventTable<SyncSite>& syncs, std::vector<bool>& kept) const {
    for (size_t i = 0; i < syncs.size(); ++i) kept[i] = all_work() && passes(syncs, i);
  }

  void select(const EventTable<MigrationSite>& migrations, std::vector<bool>& kept) const {
    for (size_t i = 0; i < migrations.size(); ++i) {
      kept[i] = all_work() && passes(migrations, i) && passes(migrations.site(i).device);
    }
  }

  // They name the gaps inside a range too, so --range keeps them.
  void select(const EventTable<OverheadSite>& overheads, std::vector<bool>& kept) const {
    for (size_t i = 0; i < overheads.size(); ++i) kept[i] = filter_.kernel.empty() && passes(overheads, i);
  }

  // Calls have their stacks by now, so these serve only to say what the host did in gaps.
  void select(const EventTable<StackSite>& stacks, std::vector<bool>& kept) const {
    for (size_t i = 0; i < stacks.size(); ++i) kept[i] = all_work() && passes(stacks, i);
  }

  // Without them, the time between windows would count as idle.
  void select(const EventTable<UnrecordedSite>& unrecorded, std::vector<bool>& kept) const {
    for (size_t i = 0; i < unrecorded.size(); ++i) kept[i] = passes(unrecorded.site(i).recording);
  }

  // Of what came before the window, the allocations that are still in use stay: they are the level that it starts from.
  void select(const EventTable<MemorySite>& /*table*/, std::vector<bool>& kept) const {
    if (!all_work()) return;
    std::map<std::pair<RecordingId, uint64_t>, size_t> earlier;  // by process and address
    for (size_t i = 0; i < report_.memory.first_at_or_after(window_.end_ns); ++i) {
      const MemorySite& site = report_.memory.site(i);
      if (!passes(site.recording) || !passes(site.device)) continue;
      if (passes(report_.memory, i)) {
        kept[i] = true;
      } else if (site.release != 0) {
        earlier.erase({site.recording, site.address});
      } else {
        earlier[{site.recording, site.address}] = i;
      }
    }
    for (const auto& [address, i] : earlier) kept[i] = true;
  }

  bool in_range(Position range) const { return filter_.range.empty() || (range && matching_ranges_[*range]); }

  // Operators are tried only when no NVTX range matches, so that "backward" means the range of that name.
  void match_ranges() {
    const Pattern pattern(filter_.range, "--range");
    for (const RangeSummary& row : ranges_.rows) {
      matching_rows_.push_back((row.parent.valid() && matching_rows_[row.parent.index]) || pattern.matches(row.name) ||
                               pattern.matches(ranges_.path(ranges_.rows.id_of(row))));
    }
    std::vector<bool> sites;
    bool any_nvtx = std::find(matching_rows_.begin(), matching_rows_.end(), true) != matching_rows_.end();
    for (const RangeSite& site : report_.ranges.sites) {
      sites.push_back(site.kind != RangeKind::mark && pattern.matches(report_.strings[site.name]));
      any_nvtx = any_nvtx || (sites.back() && site.kind != RangeKind::operation);
    }
    matched_operator_ = !any_nvtx;
    for (size_t i = 0; i < report_.ranges.size(); ++i) {
      const Position parent = attribution_.parent_of_range[i];
      const RangeId row = ranges_.row_of_range[i];
      const bool eligible = matched_operator_ || report_.ranges.site(i).kind != RangeKind::operation;
      matching_ranges_.push_back((parent && matching_ranges_[*parent]) || (row.valid() && matching_rows_[row.index]) ||
                                 (eligible && sites[report_.ranges.site_index(i)]));
    }
  }

  void skip_steps() {
    lacks_steps_ = steps_.empty();
    std::vector<std::vector<const Step*>> by_process(first_ns_.size());
    for (const Steps& kind : steps_) {
      for (const Step& step : kind.steps) by_process[kind.recording.index].push_back(&step);
    }
    for (size_t process = 0; process < by_process.size(); ++process) {
      std::vector<const Step*>& steps = by_process[process];
      if (steps.empty()) continue;
      std::ranges::sort(steps, {}, [](const Step* step) { return step->host.start_ns; });
      auto count = static_cast<size_t>(filter_.skip_steps.value_or(0));
      while (filter_.skip_warm_up && count < steps.size() && steps[count]->warm_up) ++count;
      first_ns_[process] = count < steps.size() ? steps[count]->host.start_ns : INT64_MAX;
    }
  }

  const Report& report_;
  const Filter& filter_;
  TimeSpan window_;
  Attribution attribution_;
  KernelTable kernels_;
  RangeTable ranges_;
  std::vector<Steps> steps_;
  std::vector<int64_t> first_ns_;  // by recording: where the steps that count begin
  std::vector<bool> kernel_sites_;
  std::vector<bool> matching_rows_;
  std::vector<bool> matching_ranges_;
  bool matched_operator_ = false;
  bool lacks_steps_ = false;
};

}  // namespace

void add_filter_options(CommandLine& command_line, Filter& filter, const std::string& kernel_option) {
  command_line.group("Filters");
  command_line.option(kernel_option, "REGEX", filter.kernel, "Only kernels whose name matches");
  command_line.option("--range", "REGEX", filter.range,
                      "Only work launched in an NVTX range whose name or path matches");
  command_line.option("--from", "TIME", filter.from, "Only work that starts this long into the report, such as 1.5s");
  command_line.option("--to", "TIME", filter.to, "Only work that starts before this time");
  command_line.option("--device", "N", filter.device, "Only the GPU with this ordinal");
  command_line.option("--process", "PID", filter.process, "Only this process");
  command_line.option("--rank", "N", filter.rank, "Only this rank of a job");
  command_line.option("--skip-steps", "N", filter.skip_steps, "Leave out the set-up and the first N steps");
  command_line.flag("--skip-warmup", filter.skip_warm_up, "Leave out the set-up and the slow first steps");
  command_line.option("--steps", "HOW", filter.steps, "What a step is: auto, infer, none, range:REGEX or kernel:REGEX");
  command_line.option("--kernel-patterns", "FILE", filter.patterns, "More labels and categories for kernels, in TOML");
  command_line.option("--code", "REGEX", filter.code, "In stacks, take files that match as your own code");
}

void validate(const Filter& filter) {
  const Pattern kernel(filter.kernel, "--kernel");
  const Pattern range(filter.range, "--range");
  const Pattern code(filter.code, "--code");
  validate_step_choice(filter.steps);
  if (!filter.patterns.empty()) KernelPatterns::load(filter.patterns);
  if (window_of(filter, 0).duration_ns() <= 0) throw Error("--to must be later than --from");
}

ScopedReport apply_filter(Report report, const Filter& filter) {
  Scope scope = whole_scope(report);
  scope.code = filter.code;
  scope.steps = filter.steps;
  scope.patterns = filter.patterns;
  if (filter.empty()) return {std::move(report), scope};
  if ((!filter.from.empty() || !filter.to.empty()) && !has_timeline(report)) {
    throw Error("--from and --to need a timeline, and this report has only durations");
  }
  const Selection selection(report, filter, scope.origin_ns);
  Selection::Flags kept = selection.select();
  scope.doubts = selection.check_kept_work();
  scope.work_checked = true;
  scope.inferred = std::make_shared<const std::vector<Steps>>(selection.inferred_steps_left_whole());
  scope.busy_until_ns = selection.ends_of_earlier_work_ns();
  if (has_live_samples(report)) scope.sampled = std::make_shared<const SampledLaunches>(share_samples(report));
  std::erase_if(report.profiles, [&](const KernelProfile& profile) { return !selection.passes(profile.site); });
  std::erase_if(report.series,
                [&](const Series& s) { return !selection.passes(s.recording) || !selection.passes(s.device); });
  if (!filter.from.empty() || !filter.to.empty())
    mark_unclosed(report.ranges, selection.cut_ranges(), kept[report.ranges]);
  const std::vector<Overlap> overlap = measure_overlap(report);
  for_each_event_table(report, [&](auto& table) { keep_only(table, kept[table]); });

  scope.kept = selection.kept();
  scope.lost_neighbours = !scope.all_work() && lost_neighbours(overlap, measure_overlap(report));
  const char* code = scope.all_work() ? "filtered" : scope.some_kernels_only() ? "filtered-work" : "filtered-ranges";
  report.diagnostics.push_back({Severity::note, code, "filtered by " + spell(filter)});
  if (scope.lost_neighbours) {
    report.diagnostics.push_back({Severity::note, "filtered-neighbours",
                                  "these kernels ran beside others that the filter leaves out, so whether their grids "
                                  "fill the GPU is not judged"});
  }
  if (selection.lacks_steps()) {
    report.diagnostics.push_back(
        {Severity::warning, "no-steps",
         "nothing was skipped, because no steps were found; say what they are with --steps, or use --from"});
  }
  if (report.kernels.empty() && report.copies.empty() && report.memsets.empty()) {
    report.diagnostics.push_back({Severity::warning, "filter-matches-nothing", "no GPU work passes the filter"});
  }
  return {std::move(report), scope};
}

}  // namespace kerf
