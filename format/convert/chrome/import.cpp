#include "format/convert/chrome/import.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "format/convert/chrome/framing.h"
#include "format/convert/chrome/header.h"
#include "format/convert/chrome/merged_processes.h"
#include "format/convert/chrome/python_calls.h"
#include "format/convert/chrome/recognition.h"
#include "format/convert/chrome/sites.h"
#include "format/convert/import/decimal.h"
#include "format/convert/import/vocabulary.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// A time past 2001, as Unix time, is taken to be one; no machine has been up for that long.
constexpr int64_t kEarliestUnixNs = 1'000'000'000'000'000'000;
constexpr size_t kMaxEarlyEvents = 1000;

// An event that outlives the text that it was parsed from.
struct OwnedEvent {
  OwnedEvent(const TraceEvent& parsed, std::span<const TraceArg> parsed_args)
      : event(parsed), args(parsed_args.begin(), parsed_args.end()) {
    for (std::string_view* text : {&event.name, &event.pid, &event.tid}) *text = texts.emplace_back(*text);
    for (TraceArg& arg : args) arg.value = texts.emplace_back(arg.value);
  }

  TraceEvent event;
  std::vector<TraceArg> args;
  std::list<std::string> texts;
};

class TraceImport {
 public:
  TraceImport(Source& source, ReportBuilder& builder) : source_(source), builder_(builder) {}

  void run() {
    refuse_other_tools(source_.head());
    const auto take_member = [this](const JsonValue& member) {
      if (recordings_.empty() || member.key != kKerfMember) header_.read(member);
      recognised_ = recognised_ || is_pytorch_member(member.key) || !header_.diagnostics.empty();
    };
    const auto take_events = [this](const TraceEvents& batch) {
      for (const TraceEvent& event : batch.events) {
        args_ = {batch.args_of(event)};
        take(event);
      }
    };
    const auto take_broken = [this](std::string_view category) { return skip_broken(category); };
    finish(read_trace(source_, {take_member, take_events, take_broken}));
  }

 private:
  // The clock has to be known before the first event is added.
  void begin(std::optional<int64_t> first_ns) {
    const bool unix_times = first_ns >= kEarliestUnixNs;
    if (!header_.base_ns && first_ns && !unix_times) header_.base_ns = find_base_ns(source_.tail());
    base_ns_ = unix_times && !header_.from_kerf ? 0 : header_.base_ns.value_or(0);
    const uint64_t fingerprint = source_.fingerprint();
    // Kerf's own export keeps its recordings' uids, so that it is not counted beside the report that it came from.
    for (const Recording& recording : header_.recordings) {
      if (builder_.has_recording(recording.uid)) throw AlreadyRead();
    }
    for (Recording recording : header_.recordings) {
      if (recording.uid == 0) recording.uid = stable_hash(fingerprint + recordings_.size(), "chrome");
      if (!header_.from_kerf) {
        if (unix_times || base_ns_ != 0) recording.clock = {recording.host.empty() ? "" : "unix@" + recording.host, 0};
        recording.coverage = {.kernels = true, .copies = true, .calls = true, .ranges = true};
      }
      if (recording.clock.name.empty() && (header_.from_kerf || !processes_.ranks().empty())) {
        recording.clock.name = formatted("export-{:x}", fingerprint);
      }
      last_recording_ = recording;
      recordings_.emplace_back(builder_, std::move(recording));
    }

    recording_ = &recordings_[0];
    last_start_ns_ = std::clamp(first_ns.value_or(0) + base_ns_, -kMaxTimeNs, kMaxTimeNs);
    const EventArgs args_at_hand = args_;
    for (const auto& [category, early] : early_) {
      args_ = {early.args};
      choose_recording(early.event);
      add(category, early.event, std::nullopt);
    }
    args_ = args_at_hand;
  }

  // An operator or an event that Kerf does not use may be missing: no total or verdict rests on it.
  bool skip_broken(std::string_view category) {
    const Category kind = category_of({.category = category});
    if (kind == Category::other) skipped_.add(category);
    broken_operators_ += kind == Category::operation;
    return kind == Category::other || kind == Category::operation;
  }

  void choose_recording(const TraceEvent& event) {
    const size_t index = header_.from_kerf ? args_.number(Arg::recording).value_or(0) : processes_.number_of(event.pid);
    while (!header_.from_kerf && recordings_.size() <= index) {
      last_recording_.uid = stable_hash(last_recording_.uid, "next process");
      recordings_.emplace_back(builder_, last_recording_);
    }
    recording_ = &recordings_[index < recordings_.size() ? index : 0];
  }

  void take_python(const TraceEvent& event) {
    recognised_ = true;
    const std::optional<int64_t> start_ns = parse_scaled(event.start_us, 3);
    const std::optional<int64_t> duration_ns = parse_scaled(event.duration_us, 3);
    if (!start_ns || !duration_ns || !plausible_times(*start_ns, *duration_ns)) return skipped_.add(event.category);
    enter_recording(event, start_ns);
    python_.add(recording_->id(), track_number(event.tid), event.name,
                {*start_ns + base_ns_, *start_ns + base_ns_ + *duration_ns});
  }

  void enter_recording(const TraceEvent& event, std::optional<int64_t> start_ns) {
    if (recordings_.empty()) {
      processes_.number_of(event.pid);
      begin(start_ns);
    }
    choose_recording(event);
  }

  void take(const TraceEvent& event) {
    const char phase = event.phase.empty() ? '\0' : event.phase[0];
    if (event.is_arrow()) return;
    if (phase == 'M') return take_metadata(event);
    Category category = phase == 'X' || header_.from_kerf ? category_of(event) : Category::other;
    if (category == Category::kernel && !header_.from_kerf) category = category_of_kernel(event.name);
    if (phase == 'X' && event.category == "python_function") return take_python(event);
    if (category == Category::other) {
      // Kineto marks the ends of its window twice; see Category::window.
      if (event.name.starts_with("Iteration Start:") || event.name == "Record Window End") return;
      const std::string_view kind = event.name == "[memory]" ? event.name : event.category;
      if (phase != '\0') skipped_.add(kind.empty() ? "without a category" : kind);
      return;
    }

    recognised_ = recognised_ || is_pytorch_event(event, args_.all);
    std::optional<int64_t> start_ns = parse_scaled(event.start_us, 3);
    std::optional<int64_t> duration_ns = phase == 'X' ? parse_scaled(event.duration_us, 3) : 0;
    // Kerf's export counts from its origin, so that a time may be twice as far from 0 as one in a report.
    const int64_t origin_ns = header_.from_kerf ? header_.base_ns.value_or(0) : 0;
    if (start_ns && (*start_ns < -kMaxTimeNs - origin_ns || *start_ns > kMaxTimeNs - origin_ns)) start_ns.reset();
    // CUPTI gives zeros for work that it could not time.
    if (start_ns == 0 && duration_ns == 0 && !header_.from_kerf) start_ns.reset();
    const bool on_gpu = category == Category::kernel || category == Category::copy || category == Category::memset;
    if (recordings_.empty() && !start_ns && early_.size() < kMaxEarlyEvents) {
      ++untimed_;
      if (on_gpu) early_.emplace_back(category, OwnedEvent(event, args_.all));
      return;
    }
    enter_recording(event, start_ns);
    const bool timed = start_ns && duration_ns && plausible_times(*start_ns + base_ns_, *duration_ns);
    if (timed) last_start_ns_ = *start_ns + base_ns_;
    untimed_ += !timed;
    if (timed || on_gpu) add(category, event, timed ? duration_ns : std::nullopt);
  }

  void add(Category category, const TraceEvent& event, std::optional<int64_t> duration_ns) {
    const TraceSites::Input in = {event, args_, *recording_};
    const auto emit = [&]<class Site>(Site site) {
      if constexpr (requires { site.timing; }) {
        site.timing = parse_enum(args_.text(Arg::timing), {Timing::disturbed, Timing::untimed, Timing::unfinished},
                                 duration_ns ? Timing::measured : Timing::untimed);
        site.graph = args_.number(Arg::graph).value_or(0);
        site.stream = sites_.stream(in);
      }
      auto correlation = static_cast<uint32_t>(args_.number<uint64_t>(Arg::correlation).value_or(0));
      if (category == Category::operation && args_.number(Arg::sequence))
        correlation = *args_.number(Arg::sequence) + 1;
      extent_ = {std::min(extent_.start_ns, last_start_ns_),
                 std::max(extent_.end_ns, last_start_ns_ + duration_ns.value_or(0))};
      recording_->add(site, last_start_ns_, duration_ns.value_or(0), correlation);
    };
    seen_ |= 1U << static_cast<unsigned>(category);
    switch (category) {
      case Category::kernel:
        return emit(sites_.kernel(in));
      case Category::copy:
        return emit(sites_.copy(in));
      case Category::memset:
        return emit(MemsetSite{.bytes = args_.number<uint64_t>(Arg::bytes), .memory = parse_memset_name(event.name)});
      case Category::call:
        note_process(event.pid);
        return emit(
            CallSite{builder_.string(without_api_version(event.name)), sites_.thread(in), args_.number(Arg::result)});
      case Category::sync:
        return emit(sites_.sync(in));
      case Category::overhead:
        // Kineto does not say on which thread.
        return emit(OverheadSite{
            recording_->id(), header_.from_kerf && args_.number<uint64_t>(Arg::thread) ? sites_.thread(in) : ThreadId(),
            parse_overhead_name(event.name)});
      case Category::unrecorded:
        return emit(UnrecordedSite{recording_->id()});
      case Category::operation:
      case Category::annotation:
        return emit(sites_.range(category, in));
      case Category::window:
        recording_->edit().start_ns = recording_->on_report_clock(last_start_ns_);
        recording_->edit().end_ns = recording_->on_report_clock(std::min(last_start_ns_ + *duration_ns, kMaxTimeNs));
        return;
      case Category::other:
        return;
    }
  }

  void note_process(std::string_view pid) {
    several_processes_ |= calling_pids_.try_emplace(recording_->id(), pid).first->second != pid;
  }

  void take_metadata(const TraceEvent& event) {
    if (event.name != "thread_name") return;
    std::string_view name = args_.text(Arg::name);
    if (header_.from_kerf) {
      if (const auto thread = args_.number<uint64_t>(Arg::thread)) {
        thread_names_[{args_.number(Arg::recording).value_or(0), *thread}] = args_.text(Arg::thread_name);
      }
    } else if (const size_t open = name.find(" (");
               name.starts_with("thread ") && open != kNowhere && name.ends_with(')')) {
      name.remove_suffix(1);  // "thread 1297 (pt_autograd_0)"
      thread_names_[{processes_.number_of(event.pid), track_number(event.tid)}] = name.substr(open + 2);
    }
  }

  bool saw(Category category) const { return (seen_ >> static_cast<unsigned>(category) & 1) != 0; }

  // Members may follow the events, so what they say is applied once more.
  void complete_recording(Recording& recording, Maybe<uint32_t> labelled_rank, bool closed) {
    const Recording& said = header_.recordings[0];
    recording.host = said.host;
    recording.rank = several_processes_ ? Maybe<uint32_t>() : labelled_rank ? labelled_rank : said.rank;
    recording.world_size = said.world_size;
    recording.versions = said.versions;
    recording.settings = said.settings;
    if (saw(Category::kernel)) recording.settings.emplace_back("shared_memory", "one figure, given as dynamic");
    recording.coverage.syncs = saw(Category::sync);
    recording.coverage.overheads = saw(Category::overhead);
    recording.ended = true;
    if (closed) {
      const bool cuda = saw(Category::kernel) || saw(Category::copy) || saw(Category::memset) || saw(Category::call);
      recording.coverage.kernels = recording.coverage.copies = cuda;
      recording.coverage.calls = saw(Category::call);
      recording.coverage.ranges = saw(Category::operation) || saw(Category::annotation);
    } else if (!saw(Category::kernel) && !saw(Category::copy) && !saw(Category::memset)) {
      // GPU work comes after the operators, so a trace that is cut before it does not say that there was none.
      recording.coverage.kernels = recording.coverage.copies = false;
    }
  }

  void complete_recordings(bool closed) {
    const std::vector<uint32_t> ranks = processes_.ranks();
    for (size_t i = 0; i < recordings_.size(); ++i) {
      complete_recording(recordings_[i].edit(), i < ranks.size() ? ranks[i] : Maybe<uint32_t>(), closed);
    }
    sites_.describe_devices_again();
    if (several_processes_) {
      recordings_[0].note(Severity::warning, kMixedProcessesCode,
                          "the trace joins several processes, whose launches cannot be told apart: kernel totals "
                          "hold, but not which range or rank they belong to. Open each process's own trace");
    }
  }

  void finish(const TraceOutcome& outcome) {
    const bool whole = outcome.closed && outcome.garbled == 0;
    if (recordings_.empty() && !outcome.has_events) {
      throw Error(whole ? "it is JSON, but has no \"traceEvents\". Give a torch.profiler trace"
                        : "the trace ends before its first event. Export or copy it again");
    }
    if (!recognised_ && !header_.from_kerf) {
      throw Error(
          whole || !skipped_.empty() || !recordings_.empty()
              ? "it is JSON, but not torch.profiler's trace: no event is one of its kernels, CUDA calls or operators. "
                "Profile the program with kerf-capture or torch.profiler"
              : "the trace ends before its first event. Export or copy it again");
    }
    if (recordings_.empty()) begin(std::nullopt);
    if (!header_.from_kerf) complete_recordings(outcome.closed);
    for (ImportedRecording& recording : recordings_) python_.finish(recording, extent_);
    std::set<std::pair<RecordingId, uint64_t>> used;
    for (const Thread& thread : builder_.report().threads) used.emplace(thread.recording, thread.number);
    for (const auto& [place, name] : thread_names_) {
      const RecordingId id = recordings_[place.first < recordings_.size() ? place.first : 0].id();
      if (used.contains({id, place.second})) builder_.thread({id, place.second, builder_.string(name)});
    }
    for (const Diagnostic& said : header_.diagnostics) {
      recordings_[said.recording.index].note(said.severity, said.code, said.message, said.count);
    }

    ImportedRecording& first = recordings_[0];
    skipped_.report(first, "events");
    report_untimed(first, untimed_);
    if (broken_operators_ > 0) {
      first.note(Severity::warning, "import-broken-operators",
                 "operators whose events are not JSON were left out; their GPU work counts for what is around them",
                 broken_operators_);
    }
    if (outcome.garbled > 0) {
      first.note(Severity::loss, kDamagedCode, "stretches of the trace are not JSON and were left out",
                 outcome.garbled);
    }
    if (outcome.more_follows) {
      first.note(Severity::loss, "import-joined",
                 "more JSON follows the trace and was not read; give each trace as a file of its own");
    }
    report_ending(source_, first);
    if (!outcome.closed && source_.ending() != Source::Ending::cut) {
      first.edit().ended = false;
      first.note(Severity::loss, kTruncatedCode,
                 "the trace was cut short, so what came last is missing; PyTorch writes kernels after operators");
    }
  }

  Source& source_;
  ReportBuilder& builder_;
  TraceHeader header_;
  std::vector<ImportedRecording> recordings_;
  TraceSites sites_{builder_, header_, recordings_};
  Recording last_recording_;  // as it was before its first event
  MergedProcesses processes_;
  PythonCalls python_{builder_};
  TimeSpan extent_ = {kMaxTimeNs, -kMaxTimeNs};  // of the other events, so that stacks do not move the report's first
  bool recognised_ = false;
  int64_t base_ns_ = 0;
  // Work without times, which waits for an event that shows the clock.
  std::list<std::pair<Category, OwnedEvent>> early_;

  // Of the event at hand.
  EventArgs args_;
  ImportedRecording* recording_ = nullptr;
  int64_t last_start_ns_ = 0;

  std::map<std::pair<uint32_t, uint64_t>, std::string> thread_names_;
  std::map<RecordingId, std::string> calling_pids_;
  bool several_processes_ = false;
  unsigned seen_ = 0;
  uint64_t untimed_ = 0;
  uint64_t broken_operators_ = 0;
  Skipped skipped_;
};

}  // namespace

const Importer kChromeImporter = {starts_as_json,
                                  [](Source& source, ReportBuilder& builder) { TraceImport(source, builder).run(); }};

}  // namespace kerf::convert
