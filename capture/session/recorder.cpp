#include "capture/session/recorder.h"

#include <algorithm>
#include <utility>

#include "capture/identity.h"
#include "capture/system/host.h"
#include "capture/system/linux/imports.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

using system::kMillisecondNs;
using system::kSecondNs;

// A finished record is on disk within two ticks.
constexpr int64_t kTickNs = 500 * kMillisecondNs;
constexpr int64_t kOrderPollNs = 50 * kMillisecondNs;
constexpr size_t kPartEvents = 60'000;
// How long the end waits for work that the program did not wait for, and the program for the end.
constexpr int64_t kStragglersNs = 200 * kMillisecondNs;
constexpr int64_t kOrderlyEndNs = 5 * kSecondNs;
constexpr int64_t kAbruptEndNs = 2 * kSecondNs;
constexpr int64_t kEndHooksNs = 30 * kSecondNs;

constexpr const char* kClash =
    "the program started a profiler of its own (such as torch.profiler), and CUPTI serves one at a time: "
    "no GPU work after that is here. Turn that profiler off to see it all";

Recording program_recording(const Settings& settings) {
  Recording recording = begin_recording(settings, Recording::Role::program);
  recording.command = system::command_line();
  if (const int version = driver_version()) recording.versions.emplace_back("driver", cuda_release(version));
  return recording;
}

void add_range(Part& part, const Range& range, int64_t end_ns) {
  ReportBuilder& builder = part.builder();
  const RangeSite site{builder.string(range.name), range.domain ? builder.string(*range.domain) : StringId(),
                       part.thread(range.thread), range.kind, range.end_ns == 0 ? 1U : 0U};
  builder.add(builder.site(site), range.start_ns, std::max<int64_t>(end_ns - range.start_ns, 0));
}

}  // namespace

Recorder::Recorder(Session& session)
    : session_(session),
      process_(session.process()),
      sink_(std::in_place, session.settings(), process_.control()),
      places_{.cupti = &session.cupti()},
      decoding_{session.activities_, session.graph_ranges_, session.kernel_hooks_,    session.call_hooks_,
                session.filters_,    session.pauses_,       session.clock_offset_ns_, system::now_ns()},
      obeyed_order_(process_.control().order) {}

void Recorder::start() {
  recording_ = program_recording(session_.settings());
  system::start_thread("kerf-recorder", [this] { run(); });
}

void Recorder::wait_for_end(bool orderly) {
  orderly_ = orderly;
  system::wait_until(kAbruptEndNs, [this] { return stage_ != Stage::resuming; });
  Stage expected = Stage::running;
  stage_.compare_exchange_strong(expected, Stage::ending);
  wake();
  const auto ended = [this] { return stage_ == Stage::ended; };
  if (system::wait_until(orderly ? kOrderlyEndNs : kAbruptEndNs, ended) || !busy_with_hooks_) return;
  system::wait_until(kEndHooksNs, ended);
}

void Recorder::resume() {
  Stage expected = Stage::ended;
  stage_.compare_exchange_strong(expected, Stage::resuming);
  wake();
}

void Recorder::hand_over_cupti() {
  if (session_.released_ || stage_ != Stage::running) return;
  session_.run_end_hooks();
  handing_over_ = true;
  wake();
  system::wait_until(kOrderlyEndNs, [this] { return !handing_over_; });
}

bool Recorder::redirect(const Settings& settings) {
  if (redirection_ != nullptr) return false;
  redirection_ = new Settings(settings);
  wake();
  return system::wait_until(kEndHooksNs, [this] { return redirection_ == nullptr; });
}

void Recorder::run() {
  decoding_.own_thread = system::thread_id();
  for (;;) {
    try {
      step();
    } catch (const std::exception& error) {
      part_.emplace(recording_, places_);
      decoder_.emplace(decoding_, *part_);
      part_->diagnose(Severity::loss, "recorder-failed", formatted("events were lost to an error: {}", error.what()),
                      1);
    }
    const int64_t next_ns = std::min(next_tick_ns_, process_.schedule().next_change_ns()) - system::now_ns();
    wakeups_.wait(stage_ == Stage::ended ? kSecondNs : std::clamp(next_ns, kMillisecondNs, kOrderPollNs));
  }
}

void Recorder::step() {
  if (stage_ == Stage::ended) return;
  if (stage_ == Stage::resuming) {
    recording_ = program_recording(session_.settings());
    ++process_.control().started;
    begun_ = false;
    stage_ = Stage::running;
  }
  if (!begun_) begin();
  if (handing_over_) {
    drain_cupti(true);
    session_.release_cupti();
    part_->diagnose(Severity::loss, "other-profiler", kClash);
    handing_over_ = false;
  }
  if (stage_ == Stage::ending) return finish();
  if (const Settings* next = redirection_) {
    end_recording(true);
    sink_.emplace(*next, process_.control());
    recording_ = program_recording(*next);
    decoding_.kernels = decoding_.without_timestamps = decoding_.launch_calls = 0;
    begin();
    delete redirection_.exchange(nullptr);
  }
  follow_orders();
  collect(Timing::untimed);
  if (system::now_ns() >= next_tick_ns_) tick();
}

void Recorder::begin() {
  recording_.coverage = session_.activities_.coverage();
  recording_.coverage.ranges = recording_.coverage.syncs = true;
  recording_.versions.emplace_back("cupti", session_.cupti().release());
  begun_ = true;
  next_tick_ns_ = system::now_ns() + kTickNs;
  part_.emplace(recording_, places_);
  write_part();
}

void Recorder::follow_orders() {
  const uint32_t order = process_.control().order;
  process_.update_schedule();
  if (std::exchange(obeyed_order_, order) != order) ++process_.control().obeyed;
}

void Recorder::flush_cupti(uint32_t flags) {
  if (session_.released_) return;
  // An ordinary flush can be left to the next tick, and a forced one cannot.
  const Session::FlushLock lock = session_.lock_flushing(kOrderPollNs);
  if (!lock && flags == 0) return;
  KERF_CUPTI(session_.cupti(), cuptiActivityFlushAll, flags);
  size_t dropped = 0;
  KERF_CUPTI(session_.cupti(), cuptiActivityGetNumDroppedRecords, nullptr, 0U, &dropped);
  if (dropped > 0) {
    part_->diagnose(Severity::loss, "dropped-records",
                    "CUPTI dropped records for want of memory. Record less of the run, as with --duration", dropped);
  }
}

// Takes what is waiting, up to a bound, so that a program that never lets up cannot keep this from its other duties.
void Recorder::collect(Timing without_time) {
  const auto write_if_full = [this] {
    if (part_->builder().report().event_count() >= kPartEvents) write_part();
  };
  for (const Process::Addition& addition : process_.take_additions()) addition(*part_);
  for (size_t left = session_.buffers_.returned_count(); left > 0 && session_.buffers_.next_returned(batch_); --left) {
    decoder_->add(batch_.fresh, batch_.all, without_time);
    write_if_full();
  }
  for (const Range& range : process_.ranges().take_closed()) {
    recording_.start_ns = std::min(*recording_.start_ns, range.start_ns);
    add_range(*part_, range, range.end_ns);
    write_if_full();
  }
  if (const uint64_t dropped = session_.buffers_.take_dropped()) {
    process_.control().unwritten += dropped;
    part_->diagnose(Severity::loss, "dropped-records",
                    "records came faster than they could be written, and were dropped. Write to a faster disk",
                    dropped);
  }
  if (const uint64_t dropped = process_.ranges().take_dropped()) {
    part_->diagnose(Severity::loss, "dropped-ranges",
                    "NVTX ranges were dropped: too many were open at once, or were waiting to be written", dropped);
  }
}

void Recorder::add_open_ranges(Part& part, int64_t end_ns) {
  for (const Range& range : process_.ranges().open_on_any_thread()) {
    if (process_.schedule().was_open_since(range.start_ns)) add_range(part, range, end_ns);
  }
}

void Recorder::take_withheld(Part& pending) {
  BufferPool& buffers = session_.buffers_;
  const std::vector<uint8_t*> withheld = buffers.withheld();
  const Backlog earlier = std::exchange(backlog_, {});
  for (uint8_t* memory : withheld) backlog_.add(buffers.look(memory));
  if (backlog_.outgrows(earlier)) {
    flush_cupti(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const uint64_t unexplained = decoding_.without_timestamps;
    collect(Timing::untimed);
    decoding_.without_timestamps = unexplained;
    return part_->diagnose(Severity::warning, "long-kernel",
                           "a kernel was still running after thousands of launches on other streams. To get their "
                           "times, it and whatever else was under way were taken as untimed",
                           1);
  }
  Decoder under_way(decoding_, pending, true);
  for (uint8_t* memory : withheld) {
    buffers.peek(memory, batch_);
    decoder_->add(batch_.fresh, batch_.all, Timing::untimed);
    under_way.add(backlog_.take_doubtful(batch_.unfinished), batch_.all, Timing::untimed);
    under_way.add(batch_.unfinished, batch_.all, Timing::unfinished);
  }
}

// Leaves the file as it should be if the process were killed now.
void Recorder::tick() {
  next_tick_ns_ = system::now_ns() + kTickNs;
  system::redirect_new_imports();
  flush_cupti(0);
  collect(Timing::untimed);
  Part pending(recording_, places_);
  if (!session_.released_) take_withheld(pending);
  for (const Session::FlushHook& hook : session_.flush_hooks_) hook(*part_, false);
  if (part_->has_content()) write_part();
  add_open_ranges(pending, system::now_ns());
  sink_->write_pending(pending);
}

void Recorder::drain_cupti(bool patiently) {
  if (session_.released_) return collect(Timing::untimed);
  system::wait_until(patiently ? kStragglersNs : 0, [this] {
    flush_cupti(0);
    collect(Timing::untimed);
    return !session_.buffers_.withholds_work();  // each flush leaves an overhead record of its own behind
  });
  const std::vector<uint8_t*> withheld = session_.buffers_.withheld();
  const bool had_records = !withheld.empty();
  // The call that reports a fault may lie in a later buffer than the work that lost its times to it.
  for (uint8_t* memory : withheld) decoder_->look_for_a_fault(session_.buffers_.look(memory));
  flush_cupti(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  // A forced flush returns every buffer, but to whoever registered for them last.
  taken_over_ = had_records && session_.buffers_.returned_count() == 0 && !session_.buffers_.withheld().empty();
  collect(Timing::unfinished);
}

void Recorder::finish() {
  if (!session_.end_hooks_.empty() && !session_.end_hooks_ran_) {
    busy_with_hooks_ = true;
    session_.run_end_hooks();
  }
  end_recording(orderly_);
  ++process_.control().ended;
  stage_ = Stage::ended;
}

void Recorder::end_recording(bool patiently) {
  drain_cupti(patiently);
  for (const Session::FlushHook& hook : session_.flush_hooks_) hook(*part_, true);
  explain_the_end();
  recording_.end_ns = system::now_ns();
  add_open_ranges(*part_, *recording_.end_ns);
  write_part();
  recording_.coverage.migrations = session_.unified_memory_;
  recording_.ended = true;
  sink_->end(recording_);
}

void Recorder::explain_the_end() {
  if (decoding_.fault != 0) {
    part_->diagnose(Severity::warning, "device-fault",
                    formatted("a kernel faulted with {}, and the times that were still on the GPU went with it: those "
                              "launches are untimed. compute-sanitizer finds such faults",
                              driver_error(static_cast<int>(decoding_.fault))));
  } else if (decoding_.without_timestamps > 0) {
    const uint32_t version = session_.cupti().api_version();
    part_->diagnose(Severity::warning, "no-timestamps",
                    formatted("CUPTI {} gave GPU work no times, so it is untimed. {}", session_.cupti().release(),
                              version >= kCupti12_6 && version < kCupti13_1
                                  ? "Releases 12.6 to 13.0 have such a fault: name 13.1 or later with --cupti"
                                  : "It may have run out of memory for them: record less, as with --duration"),
                    decoding_.without_timestamps);
  }
  if (!session_.released_ && taken_over_) {
    part_->diagnose(Severity::loss, "other-profiler", kClash);
  } else if (decoding_.launch_calls > 1 && decoding_.kernels == 0 && !session_.saw_graph_ &&
             recording_.coverage.kernels) {
    part_->diagnose(
        Severity::loss, "no-kernel-records",
        formatted("kernels were launched, but CUPTI {} recorded none: it may be too old or too new for this "
                  "GPU. Run kerf-capture --doctor",
                  session_.cupti().release()),
        decoding_.launch_calls);
  }
  if (session_.settings().in_blocks) return;
  const Schedule& schedule = process_.schedule();
  if (schedule.openings() == 0) {
    part_->diagnose(Severity::warning, "never-recording",
                    "recording never started: the delay, range, cudaProfilerStart or --attach that it waited for did "
                    "not come");
  } else if (schedule.was_ever_shut()) {
    std::string message = "only parts of the run were recorded, as asked";
    if (session_.activities().traces_kernels_between_windows())
      message += ". The rest was slowed as much, since this CUPTI cannot be paused safely; 13.0 Update 1 and later can";
    part_->diagnose(Severity::note, "partial-run", message, schedule.openings());
    // Only the edge of the last window is marked, so that the timeline ends there.
    if (!session_.is_tracing() && !session_.released_)
      part_->add_unrecorded(session_.paused_ns_, session_.paused_ns_ + 1);
  }
}

void Recorder::write_part() {
  decoder_.reset();
  sink_->write(*part_);
  part_.emplace(recording_, places_);
  decoder_.emplace(decoding_, *part_);
}

void record_failure(Process& process, const std::string& cause) {
  Recording recording = program_recording(process.settings());
  Places places;
  Part part(recording, places);
  part.diagnose(Severity::loss, "tracing-failed", "tracing could not start: " + cause);
  ReportSink sink(process.settings(), process.control());
  sink.write(part);
  recording.end_ns = system::now_ns();
  recording.ended = true;
  sink.end(recording);
  ++process.control().ended;
}

}  // namespace kerf::capture
