#include <cstring>
#include <filesystem>
#include <utility>

#include "capture/identity.h"
#include "capture/launcher/closing.h"
#include "capture/launcher/local/clock_log.h"
#include "capture/launcher/local/counter_setup.h"
#include "capture/launcher/local/injection.h"
#include "capture/launcher/local/local.h"
#include "capture/launcher/local/tracing_cost.h"
#include "capture/launcher/series.h"
#include "capture/system/host.h"
#include "format/writer.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::capture {
namespace {

// The launcher's own recording. It begins first and ends last, so a report with its end has had nothing cut off.
class LauncherRecording {
 public:
  LauncherRecording(const NewReport& report, const Settings& settings, const std::vector<std::string>& command,
                    const CounterChoice& choice)
      : report_(report), writer_([this](std::string_view chunk) { bytes_ += chunk; }) {
    content_.recordings.add(begin_recording(settings, Recording::Role::launcher));
    recording().command = command;
    recording().sections = choice.own_sections;
    writer_.write(content_);
    if (const int error = append()) {
      std::filesystem::remove(report.path);
      throw Error(formatted("cannot write {}: {}", report.path, std::strerror(error)));
    }
  }

  void diagnose(Severity severity, const char* code, std::string message, uint64_t count = 0) {
    content_.diagnostics.push_back({severity, code, std::move(message), count, RecordingId(0)});
  }

  void program_ended(ClockLog& clocks) {
    clocks.add_to(content_);
    if (!content_.series.empty()) writer_.write(content_);
    recording().end_ns = system::now_ns();
  }

  // Returns 0 or an errno.
  int end(int status, const std::vector<std::pair<std::string, std::string>>& more_settings) {
    recording().settings.insert(recording().settings.end(), more_settings.begin(), more_settings.end());
    recording().exit_status = status;
    recording().ended = true;
    writer_.write_diagnostics(content_);
    writer_.end(content_);
    return append();
  }

 private:
  Recording& recording() { return content_.recordings[RecordingId(0)]; }
  int append() { return report_.file.append(std::exchange(bytes_, {})); }

  const NewReport& report_;
  std::string bytes_;
  ReportWriter writer_;
  Report content_;
};

// Processes on other hosts cannot reach the control page, but they do make the file grow.
bool used_cuda(const Control& control, const NewReport& report, uintmax_t size_before) {
  std::error_code error;
  return control.started > 0 || std::filesystem::file_size(report.path, error) > size_before;
}

int capture_run(const Options& options, const CounterChoice& choice, Settings settings, const PlannedRun& run) {
  Injection injection;
  const CounterSetup counters(choice, settings);
  const NewReport report = create_report(run.path, options.force);
  settings.output = std::filesystem::absolute(report.path).string();
  if (run.number != 0) settings.describe("run", std::to_string(run.number));
  if (!run.side.empty()) settings.describe("side", run.side);
  LauncherRecording launcher(report, settings, run.command, choice);
  settings.output_mark = system::mark_of(report.path);
  const uintmax_t size_before = std::filesystem::file_size(report.path);
  if (options.start_paused) {
    print_message(kTool,
                  formatted("paused. To record{}: kerf-capture --attach {} start",
                            options.served ? ", on that machine or with the same --host" : "", system::process_id()));
  }

  const Control& control = injection.control();
  ClockLog clocks(control);
  const auto start = [&](Injection& way, Settings its_settings) {
    if (options.delay_s > 0 || options.every_s) {
      its_settings.start_unix_ns = system::unix_now_ns() + static_cast<int64_t>(options.delay_s * 1e9);
    }
    renew_input();
    return way.run({.command = run.command}, std::move(its_settings));
  };
  const int interrupted = counters.make_early_runs(settings, [&start](const Settings& early) {
    Injection apart;
    return start(apart, early);
  });
  const int status = interrupted != 0 ? interrupted : start(injection, settings);

  if (interrupted != 0) {
    launcher.diagnose(Severity::loss, "interrupted", "the capture was interrupted before the run that is recorded");
  } else if (!used_cuda(control, report, size_before)) {
    const char* remedy = status != 0
                             ? "It failed, so read its own messages first, then"
                             : "If it should have, check that no wrapper (sudo, env -i, a container) clears the "
                               "environment, and";
    launcher.diagnose(
        Severity::warning, "no-cuda",
        formatted("the program never started CUDA, so there is nothing to show. {} run kerf-capture --doctor", remedy));
  }
  const std::string lost = formatted("{} events could not be written ({})", format_count(control.unwritten),
                                     control.write_error != 0 ? std::strerror(control.write_error) : "too slow a disk");
  // A process that got to write its end has said this itself.
  if (control.unwritten > 0 && control.ended < control.started) launcher.diagnose(Severity::loss, "write-failed", lost);
  launcher.program_ended(clocks);
  // Not beside a process that has outlived the program.
  const bool may_measure = !options.no_cost && status == 0 && control.ended == control.started;
  const int error = launcher.end(status, tracing_cost(control, settings, may_measure));
  const bool told = options.served || print_closing(report.path, options.quiet || run.number != 0);
  if (control.unwritten > 0 && (error != 0 || !told)) print_message(kTool, "warning: " + lost);
  if (error != 0) print_message(kTool, formatted("cannot finish {}: {}", report.path, std::strerror(error)));
  if (!told && (control.troubled > 0 || control.ended < control.started)) {
    print_message(kTool, "warning: the capture has warnings, which kerf-analyze describes");
  }
  return status == 0 && (control.failed > 0 || error != 0) ? kExitOwnFailure : status;
}

}  // namespace

int list_metrics(const Options& options) {
  write_stdout(metric_listing(cupti_for(options), options.counters.chip));
  return 0;
}

int prepare_block(const Options& options) {
  Settings settings = settings_of(options);
  settings.cupti = cupti_for(options);
  settings.cupti_forced = !options.cupti.empty();
  settings.in_blocks = settings.start_paused = true;
  settings.output = std::filesystem::absolute(create_report(expand_name(options.output), options.force).path).string();
  write_stdout(encode_settings(settings));
  return 0;
}

int capture_locally(const Options& options) {
  Settings settings = settings_of(options);
  settings.cupti = cupti_for(options);
  settings.cupti_forced = !options.cupti.empty();
  injected_library();
  const CounterChoice choice = counter_choice_of(options.counters, options.set);
  if (settings.whole_graphs && (!choice.sections.empty() || !choice.metrics.empty())) {
    throw Error("--graphs whole is for a plain trace: collect counters in a separate run");
  }
  check_counter_choice(choice, settings.counters, settings.cupti);
  // Before anything is replaced.
  const std::string& program = options.command.front();
  if (const int status = system::runnable_status(program)) {
    const bool here = program.find('/') == std::string::npos && std::filesystem::exists(program);
    print_message(kTool, formatted("cannot run {}: {}", program,
                                   status == 126 ? "it is not an executable file"
                                   : here        ? "it is not on PATH; write ./" + program
                                                 : "no such program"));
    return status;
  }
  return run_plan(plan_runs(options),
                  [&](const PlannedRun& run) { return capture_run(options, choice, settings, run); });
}

}  // namespace kerf::capture
