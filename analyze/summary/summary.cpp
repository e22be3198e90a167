#include "analyze/summary/summary.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace kerf {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;
constexpr int64_t kShortestPauseNs = 100'000;
constexpr size_t kMostSlowCalls = size_t{1} << 21;

template <class Site>
uint64_t launch_key(const Report& report, const EventTable<Site>& table, size_t i) {
  return uint64_t{report.recording_of(table.site(i)).index} << 32 | table.correlation(i);
}

std::string words(std::string_view enumerator) {
  std::string text(enumerator);
  std::replace(text.begin(), text.end(), '_', ' ');
  return text;
}

template <class Site>
void add_spans(const EventTable<Site>& table, StreamingUnion& busy) {
  for (const Event<Site> event : table) {
    if (has_duration(table.site(event).timing)) busy.add({event.start_ns, event.end_ns()});
  }
}

template <class Site, class Tally>
void tally_copies(const EventTable<Site>& table, size_t first, size_t last, std::vector<Tally>& tallies) {
  tallies.resize(table.sites.size());
  for (size_t i = first; i < last; ++i) {
    Tally& tally = tallies[table.site_index(i)];
    ++tally.count;
    tally.total_ns += table.duration_ns(i);
  }
}

struct CopyGroup {
  CopySummary summary = {.bytes = 0};
  double timed_bytes = 0;
  int64_t timed_ns = 0;

  void add(Maybe<uint64_t> bytes, Timing timing, uint64_t count, int64_t total_ns) {
    summary.count += count;
    if (has_duration(timing)) summary.total_ns = summary.total_ns.value_or(0) + total_ns;
    if (!bytes || !summary.bytes || *bytes > (UINT64_MAX - *summary.bytes) / count) {
      summary.bytes.reset();
    } else {
      *summary.bytes += *bytes * count;
    }
    if (!bytes || !has_duration(timing)) return;
    timed_bytes += static_cast<double>(*bytes) * static_cast<double>(count);
    timed_ns += total_ns;
    if (timed_ns > 0) summary.bytes_per_s = timed_bytes * 1e9 / static_cast<double>(timed_ns);
  }
};

}  // namespace

std::string describe(const CopySummary& copies) {
  if (copies.memset) return "memset";
  std::string text = copies.direction == Direction::unknown ? "copy" : words(to_string(copies.direction));
  for (const MemoryKind kind : {copies.source, copies.destination}) {
    if (kind != MemoryKind::unknown && kind != MemoryKind::device) text += ", " + words(to_string(kind));
  }
  return text;
}

std::string process_label(const Recording& recording) {
  if (recording.rank) return "rank " + std::to_string(*recording.rank);
  return recording.pid ? "process " + std::to_string(*recording.pid) : "a process";
}

std::vector<std::string> device_labels(const Summary& summary) {
  std::unordered_map<uint32_t, size_t> uses;
  for (const Device& device : summary.devices) ++uses[device.ordinal];
  std::vector<std::string> labels;
  for (const Device& device : summary.devices) {
    labels.push_back("GPU " + std::to_string(device.ordinal));
    if (!device.recording.valid()) continue;
    const Recording& recording = summary.recordings[device.recording];
    if (recording.rank || uses[device.ordinal] > 1) labels.back() = process_label(recording) + ", " + labels.back();
  }
  return labels;
}

const Recording* main_recording(const Table<Recording>& recordings) {
  const auto main = std::ranges::max_element(recordings, {}, [](const Recording& recording) {
    return std::pair(!recording.command.empty(), recording.role == Recording::Role::launcher);
  });
  return main == recordings.end() ? nullptr : &*main;
}

std::vector<Diagnostic> distinct(const std::vector<Diagnostic>& diagnostics) {
  std::vector<Diagnostic> joined;
  std::unordered_map<std::string_view, size_t> by_message;
  for (const Diagnostic& diagnostic : diagnostics) {
    const auto [known, added] = by_message.try_emplace(diagnostic.message, joined.size());
    if (added) {
      joined.push_back(diagnostic);
    } else {
      joined[known->second].count += diagnostic.count;
    }
  }
  std::ranges::stable_sort(joined, std::greater(), &Diagnostic::severity);
  return joined;
}

bool has_timeline(const Report& report) {
  return std::all_of(report.recordings.begin(), report.recordings.end(),
                     [](const Recording& r) { return r.coverage.timeline || r.role == Recording::Role::launcher; });
}

void Summary::add(const std::vector<Doubt>& more) {
  for (const Doubt& doubt : more) {
    if (std::ranges::count(diagnostics, doubt.diagnostic) == 0) diagnostics.push_back(doubt.diagnostic);
    doubts.push_back(doubt);
  }
}

void Totals::set_span(const BusyTime& time) {
  if (time.empty()) return;
  gpu_span_ns = time.span_ns();
  gpu_busy_ns = time.busy_ns();
  unrecorded_ns = time.unrecorded_ns();
}

void Summarizer::add_unrecorded(const Report& batch) {
  for (; streams_seen_ < batch.streams.size(); ++streams_seen_) {
    uses_gpu_.insert(batch.streams[StreamId(streams_seen_)].recording);
  }
  for (const Event<UnrecordedSite> event : batch.unrecorded) {
    unrecorded_[batch.unrecorded.site(event).recording].push_back({event.start_ns, event.end_ns()});
  }
  for (auto& [recording, spans] : unrecorded_) {
    if (!uses_gpu_.contains(recording)) continue;
    for (const TimeSpan span : std::exchange(spans, {})) busy_.add_unrecorded(span);
  }
}

void Summarizer::add_busy(const Report& batch) {
  add_unrecorded(batch);
  add_spans(batch.kernels, busy_);
  add_spans(batch.copies, busy_);
  add_spans(batch.memsets, busy_);
}

void Summarizer::add(const Report& batch) {
  add_events(batch, std::nullopt);
  add_busy(batch);
}

void Summarizer::add_whole(const Report& report) {
  add_events(report, TimeSpan{INT64_MIN, INT64_MAX});
  add_busy(report);
}

void Summarizer::add_events(const Report& report, std::optional<TimeSpan> window, TimeSpan of_calls) {
  const auto first = [&](const EventRows& rows) { return window ? rows.first_at_or_after(window->start_ns) : 0; };
  const auto last = [&](const EventRows& rows) {
    return window ? rows.first_at_or_after(window->end_ns) : rows.size();
  };
  window ? kernels_.add(report, first(report.kernels), last(report.kernels)) : kernels_.add(report);
  tally_copies(report.copies, first(report.copies), last(report.copies), copies_);
  tally_copies(report.memsets, first(report.memsets), last(report.memsets), memsets_);

  call_rows_.resize(report.calls.sites.size(), kNoRow);
  const size_t calls_end = window ? report.calls.first_at_or_after(of_calls.end_ns) : report.calls.size();
  for (size_t i = window ? report.calls.first_at_or_after(of_calls.start_ns) : 0; i < calls_end; ++i) {
    uint32_t& row = call_rows_[report.calls.site_index(i)];
    if (row == kNoRow) {
      row = call_row_by_name_.try_emplace(report.calls.site(i).name.index, static_cast<uint32_t>(calls_.size()))
                .first->second;
      if (row == calls_.size()) calls_.emplace_back();
    }
    const int64_t duration_ns = report.calls.duration_ns(i);
    if (duration_ns >= kShortestPauseNs && slow_calls_.size() < kMostSlowCalls) {
      slow_calls_.push_back({launch_key(report, report.calls, i), row, duration_ns});
    } else {
      calls_[row].add(duration_ns);
    }
  }
  if (!kernels_.any_disturbed()) return;
  for (size_t i = first(report.kernels), end = last(report.kernels); i < end; ++i) {
    if (report.kernels.site(i).timing == Timing::disturbed && report.kernels.correlation(i) != 0) {
      disturbed_.insert(launch_key(report, report.kernels, i));
    }
  }
}

std::vector<CopySummary> Summarizer::finish_copies(const Report& report) const {
  std::map<std::tuple<bool, Direction, MemoryKind, MemoryKind>, CopyGroup> groups;
  for (size_t i = 0; i < copies_.size(); ++i) {
    if (copies_[i].count == 0) continue;
    const CopySite& site = report.copies.sites[Id<CopySite>(i)];
    groups[{false, site.direction, site.source, site.destination}].add(site.bytes, site.timing, copies_[i].count,
                                                                       copies_[i].total_ns);
  }
  for (size_t i = 0; i < memsets_.size(); ++i) {
    if (memsets_[i].count == 0) continue;
    const MemsetSite& site = report.memsets.sites[Id<MemsetSite>(i)];
    groups[{true, {}, {}, {}}].add(site.bytes, site.timing, memsets_[i].count, memsets_[i].total_ns);
  }
  std::vector<CopySummary> copies;
  for (const auto& [key, group] : groups) {
    CopySummary& row = copies.emplace_back(group.summary);
    std::tie(row.memset, row.direction, row.source, row.destination) = key;
  }
  std::stable_sort(copies.begin(), copies.end(),
                   [](const CopySummary& a, const CopySummary& b) { return a.total_ns > b.total_ns; });
  return copies;
}

Summary Summarizer::finish(const Report& report) {
  Summary summary = {report.integrity(), report.whole(), report.diagnostics, report.recordings, report.devices};
  summary.kernels = kernels_.finish(report);
  summary.copies = finish_copies(report);
  std::unordered_set<uint64_t> counted;  // a runtime call and the driver call inside it are one pause
  for (const SlowCall& call : std::exchange(slow_calls_, {})) {
    if (!disturbed_.contains(call.key)) {
      calls_[call.row].add(call.duration_ns);
    } else if (counted.insert(call.key).second) {
      ++summary.paused_calls;
      summary.paused_ns += call.duration_ns;
    }
  }
  for (const auto& [name, row] : call_row_by_name_) {
    if (const std::optional<DurationStats> stats = calls_[row].stats()) {
      summary.calls.push_back({std::string(report.strings[StringId{name}]), *stats});
    }
  }
  std::sort(summary.calls.begin(), summary.calls.end(), [](const CallSummary& a, const CallSummary& b) {
    return std::tie(b.durations.total_ns, a.name) < std::tie(a.durations.total_ns, b.name);
  });

  const KernelTable& kernels = summary.kernels;
  if (kernels.launches > 0 || std::any_of(report.recordings.begin(), report.recordings.end(),
                                          [](const Recording& r) { return r.coverage.kernels; })) {
    summary.totals.kernel_launches = kernels.launches;
    if (kernels.launches == 0 || kernels.launches > kernels.untimed + kernels.unfinished) {
      summary.totals.kernel_time_ns = kernels.total_ns;
      if (kernels.knows_early) summary.totals.added_kernel_time_ns = kernels.added_ns();
    }
  }
  if (has_timeline(report)) summary.totals.set_span(busy_.total());
  return summary;
}

Summary summarize(const Report& report) {
  Summarizer summarizer(StreamingUnion(size_t{1} << 12));  // sorted events need little room to fall in order
  summarizer.add_whole(report);
  return summarizer.finish(report);
}

}  // namespace kerf
