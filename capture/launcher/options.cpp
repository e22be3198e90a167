#include "capture/launcher/options.h"

#include <set>

#include "support/cli/command_line.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr double kMaxSeconds = 1e9;
constexpr int64_t kMaxRepeats = 999;

constexpr const char* kExamples = R"(  kerf-capture -o before.kerf ./app --size 1024
  kerf-capture -o deep.kerf --set full --kernel gemm ./app
  kerf-capture -o train.kerf --delay 30 --duration 5 python train.py
  kerf-capture -o week.kerf --every 600 --duration 2 --tag build=a1b2 python serve.py
  mpirun -n 4 kerf-capture -o rank-%q{OMPI_COMM_WORLD_RANK}.kerf ./solver
  kerf-capture -o ab --repeat 5 --versus './app-new' ./app-old && kerf-diff ab
  kerf-capture --host me@box -o run.kerf -- ./app
)";

void declare(CommandLine& line, Options& options) {
  line.command(options.command, "Runs PROGRAM, and records what it and its children do on the GPU.");
  line.option("-o,--output", "OUT.kerf", options.output,
              "Where to write; %p is the process id, %h the host and %q{VAR} a variable [report-N.kerf]");
  line.flag("-f,--force", options.force, "Replace an earlier report");
  line.repeated("--tag", "KEY=VALUE", options.tags, "Label the run; may be given several times");
  line.flag("-q,--quiet", options.quiet, "End with warnings only, not the top kernels");
  line.flag("--doctor", options.doctor, "Check the driver, CUPTI, the GPUs and counter permission");

  line.group("What to record");
  line.choice("--set", options.set, {"trace", "live", "basic", "full"},
              "trace: a timeline, which never changes what the program does. live: also each recurring kernel's "
              "traffic and activity, sampled as the program runs. basic: speed of light and occupancy, by replay. "
              "full: also memory, pipes, stalls and source lines");
  line.choice("--graphs", options.graphs, {"nodes", "whole"},
              "nodes: every kernel of a CUDA graph. whole: each graph launch as one item, which costs less");
  line.choice("--stacks", options.stacks, {"auto", "python", "native", "none"},
              "The stack of every launch, copy, allocation and wait. auto: Python's in a Python process, else native");
  line.flag("--operators", options.operators,
            "PyTorch's operators with their shapes, and the forward line of each backward kernel, from a few steps");
  line.flag("--all-calls", options.all_calls, "Every CUDA call, getters too; slower");
  line.flag("--unified-memory", options.unified_memory, "Migrations and faults of managed memory");
  line.flag("--no-cost-probe", options.no_cost,
            "Do not measure what tracing costs, which takes a few seconds after the first capture of a day");
  line.option("--cupti", "LIBRARY", options.cupti, "Use this CUPTI [the program's own, else the toolkit's]");

  declare_counter_options(line, options.counters);

  line.group("Part of a run");
  line.option("--delay", "SECONDS", options.delay_s, "Start recording this long after the program starts");
  line.option("--duration", "SECONDS", options.duration_s, "Stop recording after this long; the program goes on");
  line.option("--every", "SECONDS", options.every_s, "With --duration: record a window this often");
  line.flag("--profiler-api", options.profiler_api, "Record between cudaProfilerStart and cudaProfilerStop");
  line.option("--capture-range", "NAME", options.capture_range, "Record while an NVTX range of this name is open");
  line.flag("--start-paused", options.start_paused, "Record nothing until --attach starts it");
  line.option("--attach", "PID", options.attach, "With 'start' or 'stop' for PROGRAM: control a running capture");

  line.group("Several runs (-o names a folder)");
  line.option("--repeat", "N", options.repeat, "Record N runs");
  line.option("--versus", "'COMMAND'", options.versus, "Alternate with this shell command, as the new side of a diff");

  line.group("Another machine");
  line.option("--host", "[USER@]HOST", options.host, "Run there over ssh, and stream the report back");
  line.option("--remote-kerf", "PATH", options.remote_kerf, "kerf-capture on that machine [from its PATH]");
  line.option("--ssh", "'COMMAND'", options.ssh, "The ssh to use, with options such as 'ssh -p 2222'");
  line.group("");
  line.flag("--serve", options.serve, "The far end of --host");
  line.flag("--prepare-block", options.prepare_block, "For kerf.capture(): create the report, and print the settings");
}

void validate(const Options& options) {
  const auto refuse_if = [](bool wrong, const std::string& message) {
    if (wrong) throw Error(message + ". See kerf-capture --help");
  };
  if (options.serve) return;
  refuse_if(options.doctor && !options.command.empty(), "--doctor runs no program");
  const bool lists = options.counters.list_sections || options.counters.list_metrics;
  refuse_if(lists && !options.command.empty(), "--list-sections and --list-metrics run no program");
  if (options.doctor || lists) return;
  if (options.attach) {
    const bool is_order =
        options.command.size() == 1 && (options.command[0] == "start" || options.command[0] == "stop");
    return refuse_if(!is_order, "say what to do, as in: kerf-capture --attach PID start (or stop)");
  }
  refuse_if(options.command.empty() && !options.prepare_block,
            "name a program to run, as in: kerf-capture -o out.kerf ./app");
  refuse_if(options.delay_s > kMaxSeconds || options.duration_s > kMaxSeconds, "--delay and --duration take seconds");
  refuse_if(options.duration_s && *options.duration_s < 1e-6, "a --duration of 0 would record nothing");
  if (options.every_s) {
    refuse_if(!options.duration_s, "--every needs --duration, the length of each window");
    refuse_if(*options.every_s <= *options.duration_s, "--every must be longer than --duration, or there is no pause");
    refuse_if(*options.every_s > kMaxSeconds, "--every takes seconds");
  }
  refuse_if(options.operators && options.stacks == "none", "--operators needs stacks, so leave out --stacks none");
  refuse_if(options.set == "live" && options.graphs == "whole",
            "--set live needs each kernel's time, so leave out --graphs whole");
  std::set<std::string> keys;
  for (const std::string& tag : options.tags) {
    const size_t equals = tag.find('=');
    refuse_if(equals == 0 || equals == std::string::npos, formatted("--tag takes KEY=VALUE, not '{}'", tag));
    refuse_if(!keys.insert(tag.substr(0, equals)).second, formatted("--tag {} is given twice", tag.substr(0, equals)));
  }
  refuse_if(options.repeat && (*options.repeat < 1 || *options.repeat > kMaxRepeats),
            formatted("--repeat takes a number from 1 to {}", kMaxRepeats));
  refuse_if(options.start_paused && (options.delay_s > 0 || options.profiler_api || !options.capture_range.empty()),
            "--start-paused waits for --attach alone, so --delay, --profiler-api and --capture-range would do nothing");
}

// Naming, repeating and connecting are the asking machine's work.
void serve_into(Options& options, const std::string& report) {
  options.served = true;
  options.output.clear();
  for (const char letter : report) options.output.append(letter == '%' ? 2 : 1, letter);
  options.host.clear();
  options.repeat.reset();
  options.versus.clear();
}

}  // namespace

bool makes_report(const Options& options) { return !options.command.empty() && !options.attach; }

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CommandLine line(kTool, "Records a CUDA program into a report.", kExamples);
  declare(line, options);
  std::string served_report;
  line.option("--serve-into", "FILE", served_report, "What --serve adds to the options that it is sent");
  if (!line.parse(argc, argv)) return std::nullopt;
  for (const auto& [name, value] : {std::pair{"--output", &options.output},
                                    {"--host", &options.host},
                                    {"--versus", &options.versus},
                                    {"--capture-range", &options.capture_range},
                                    {"--cupti", &options.cupti}}) {
    if (line.given(name) && value->empty()) throw Error(formatted("{} is empty: is a variable unset?", name));
  }
  validate_counter_options(line, options.counters, options.set);
  validate(options);
  if (options.host.empty() && (line.given("--ssh") || line.given("--remote-kerf"))) {
    throw Error("--ssh and --remote-kerf need --host, or the program would run on this machine");
  }
  options.words.assign(argv + 1, argv + argc - options.command.size());
  if (!served_report.empty()) serve_into(options, served_report);
  return options;
}

Settings settings_of(const Options& options) {
  Settings settings{.all_calls = options.all_calls,
                    .unified_memory = options.unified_memory,
                    .whole_graphs = options.graphs == "whole",
                    .stacks = options.stacks,
                    .stack_source = !options.counters.no_source,
                    .operators = options.operators,
                    .duration_ns = static_cast<int64_t>(options.duration_s.value_or(0) * 1e9),
                    .period_ns = static_cast<int64_t>(options.every_s.value_or(0) * 1e9),
                    .start_paused = options.start_paused,
                    .profiler_api = options.profiler_api,
                    .capture_range = options.capture_range};
  settings.describe("set", options.set);
  if (options.all_calls) settings.describe("all-calls", "yes");
  if (options.unified_memory) settings.describe("unified-memory", "yes");
  if (settings.whole_graphs) settings.describe("graphs", options.graphs);
  if (options.stacks != "auto") settings.describe("stacks", options.stacks);
  if (options.operators) settings.describe("operators", "yes");
  if (options.delay_s > 0) settings.describe("delay", formatted("{}", options.delay_s));
  if (options.duration_s) settings.describe("duration", formatted("{}", *options.duration_s));
  if (options.every_s) settings.describe("every", formatted("{}", *options.every_s));
  if (options.profiler_api) settings.describe("profiler-api", "yes");
  if (!options.capture_range.empty()) settings.describe("capture-range", options.capture_range);
  if (options.start_paused) settings.describe("start-paused", "yes");
  for (const std::string& tag : options.tags) {
    settings.tags.insert(settings.tags.end(), {tag.substr(0, tag.find('=')), tag.substr(tag.find('=') + 1)});
  }
  apply_counter_options(options.counters, options.set, settings);
  settings.counters.progress = !options.quiet;
  return settings;
}

}  // namespace kerf::capture
