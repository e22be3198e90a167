// The thread that takes records from CUPTI and appends them to the report. The program's threads only ever wait for it
// when the process ends, and then for a bounded time.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "capture/session/backlog.h"
#include "capture/session/report_sink.h"
#include "capture/session/session.h"

namespace kerf::capture {

class Recorder {
 public:
  explicit Recorder(Session& session);

  void start();
  void abandon() { stage_ = Stage::ended; }  // in place of start()

  // These two are safe in a signal handler.
  void wake() { wakeups_.post(); }
  // Has everything written, with the recording's end. When the time runs out, the report is left truncated.
  void wait_for_end(bool orderly);

  // After an exec that failed: begins another recording.
  void resume();
  // Takes what CUPTI holds, and leaves CUPTI to another profiler.
  void hand_over_cupti();
  // Ends the recording, and begins another in the report that these name. False if the time runs out.
  bool redirect(const Settings& settings);

 private:
  enum class Stage { running, ending, ended, resuming };

  void run();
  void step();
  void begin();
  void follow_orders();
  void collect(Timing without_time);
  void tick();
  void take_withheld(Part& pending);
  void drain_cupti(bool patiently);
  void finish();
  void end_recording(bool patiently);
  void explain_the_end();
  void add_open_ranges(Part& part, int64_t end_ns);
  void write_part();
  void flush_cupti(uint32_t flags);

  Session& session_;
  Process& process_;
  system::Semaphore wakeups_;
  std::atomic<Stage> stage_ = Stage::running;
  std::atomic<bool> orderly_ = false;
  std::atomic<bool> handing_over_ = false;
  std::atomic<bool> busy_with_hooks_ = false;
  std::atomic<const Settings*> redirection_ = nullptr;  // owned

  // The rest belongs to the thread.
  std::optional<ReportSink> sink_;
  Places places_;
  DecoderState decoding_;
  Recording recording_;
  std::optional<Part> part_;
  std::optional<Decoder> decoder_;
  Batch batch_;
  Backlog backlog_;  // as of the last tick
  bool begun_ = false;
  bool taken_over_ = false;
  uint32_t obeyed_order_ = 0;
  int64_t next_tick_ns_ = 0;
};

// Writes a whole recording that says why tracing could not start.
void record_failure(Process& process, const std::string& cause);

}  // namespace kerf::capture
