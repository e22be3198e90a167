#include "tests/analyze/program.h"

#include <functional>
#include <random>

namespace kerf::test {

Program::Program(ReportBuilder& builder, Maybe<uint32_t> rank, Settings settings) : builder_(builder) {
  recording_ = builder.recording({.uid = rank.value_or(0) + 1,
                                  .producer = "kerf",
                                  .pid = 100 + rank.value_or(0),
                                  .command = {"./synthetic", "two words"},
                                  .rank = rank,
                                  .clock = {"synthetic"},
                                  .coverage = {true, true, true, true, false, true, true, true},
                                  .settings = std::move(settings),
                                  .ended = true});
  device_ = builder.device(
      {.recording = recording_, .ordinal = rank.value_or(0), .name = "Synthetic GPU", .compute_major = 9});
}

void Program::host(int64_t duration_ns) {
  if (stack_.valid())
    builder_.add(builder_.site(StackSite{builder_.thread({recording_, thread}), stack_}), now_ns, duration_ns);
  now_ns += duration_ns;
}

uint32_t Program::call(const std::string& name, int64_t duration_ns) {
  const CallSite site = {
      .name = builder_.string(name), .thread = builder_.thread({recording_, thread}), .stack = stack_};
  builder_.add(builder_.site(site), now_ns, duration_ns, ++correlation_);
  now_ns += duration_ns;
  return correlation_;
}

void Program::unrecorded(int64_t duration_ns) {
  builder_.add(builder_.site(UnrecordedSite{recording_}), now_ns, duration_ns);
  now_ns += duration_ns;
}

void Program::overhead(OverheadKind kind, int64_t duration_ns) {
  builder_.add(builder_.site(OverheadSite{recording_, builder_.thread({recording_, thread}), kind}), now_ns,
               duration_ns);
  now_ns += duration_ns;
}

int64_t Program::enqueue(int64_t duration_ns) {
  const int64_t start_ns = std::max(now_ns, busy_until_ns_[stream]);
  busy_until_ns_[stream] = start_ns + duration_ns;
  return start_ns;
}

void Program::launch(const std::string& name, int64_t duration_ns) {
  const uint32_t correlation = call("cudaLaunchKernel", launch_ns);
  const KernelSite site = {.name = builder_.string(name),
                           .stream = stream_id(),
                           .grid = {4096, 1, 1},
                           .block = {256, 1, 1},
                           .registers = registers,
                           .timing = timing,
                           .graph_ranges = graph_ranges,
                           .code = code};
  builder_.add(builder_.site(site), enqueue(duration_ns), duration_ns, correlation);
}

void Program::copy(uint64_t bytes, int64_t duration_ns, MemoryKind host_memory) {
  const int64_t start_ns = std::max(now_ns + launch_ns, busy_until_ns_[stream]);
  busy_until_ns_[stream] = start_ns + duration_ns;
  const CopySite site = {bytes, stream_id(), Direction::host_to_device, host_memory, MemoryKind::device};
  builder_.add(builder_.site(site), start_ns, duration_ns, call("cudaMemcpy", start_ns + duration_ns - now_ns));
}

void Program::sync() {
  int64_t end_ns = now_ns;
  for (const auto& [number, until_ns] : busy_until_ns_) end_ns = std::max(end_ns, until_ns);
  call("cudaDeviceSynchronize", end_ns + 2 * kUs - now_ns);
}

void Program::wait_for_stream(uint64_t other) {
  call("cudaEventRecord", kUs);
  const SyncSite site = {recording_, stream_id(), SyncKind::stream_waits_for_event,
                         builder_.stream({recording_, device_, 0, other}), 1};
  const int64_t start_ns = now_ns;
  builder_.add(builder_.site(site), start_ns, kUs, call("cudaStreamWaitEvent", kUs));
  busy_until_ns_[stream] = std::max(busy_until_ns_[stream], busy_until_ns_[other]);
}

void Program::launch_graph(const std::string& name, int count, int64_t each_ns, int64_t call_ns) {
  const uint32_t correlation = call("cudaGraphLaunch", call_ns);
  const KernelSite site = {
      .name = builder_.string(name), .stream = stream_id(), .grid = {4096, 1, 1}, .block = {256, 1, 1}, .graph = 1};
  repeat(count, [&] { builder_.add(builder_.site(site), enqueue(each_ns), each_ns, correlation); });
}

void Program::allocate(uint64_t address, uint64_t bytes, int64_t duration_ns) {
  call("cudaMalloc", duration_ns);
  builder_.add(builder_.site(MemorySite{address, bytes, recording_, device_, MemoryKind::device}), now_ns, 0);
}

void Program::release(uint64_t address, int64_t duration_ns) {
  call("cudaFree", duration_ns);
  builder_.add(builder_.site(MemorySite{address, 0, recording_, device_, MemoryKind::device, 1}), now_ns, 0);
}

Report random_program(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t limit) { return static_cast<int64_t>(random() % limit); };
  ReportBuilder builder;
  for (uint32_t rank = 0; rank <= seed % 3; ++rank) {
    Program p(builder, rank);
    const std::function<void(int)> block = [&](int depth) {
      repeat(depth == 0 ? 40 : 6, [&] {
        p.stream = below(3);
        const int64_t choice = below(14);
        if (choice < 5) return p.launch("kernel_" + std::to_string(below(5)), 1 + below(300 * kUs));
        if (choice == 5) return p.launch("ncclDevKernel_AllReduce", 1 + below(900 * kUs));
        if (choice == 6) return p.copy(uint64_t{1} << below(26), below(kMs), MemoryKind::pageable);
        if (choice == 7) return p.sync();
        if (choice == 8) return p.host(below(3 * kMs));
        if (choice == 9) return below(2) ? p.allocate(below(4), 1 + below(1000)) : p.release(below(4));
        if (depth < 3) p.range(std::string(1, static_cast<char>('a' + below(3))), [&] { block(depth + 1); });
      });
    };
    block(0);
  }
  return builder.finish();
}

std::vector<std::string> run_warnings(const Analysis& analysis) {
  std::vector<std::string> names;
  for (const Finding& one : analysis.findings) {
    if (one.severity != Severity::warning || !one.kernel.empty()) continue;
    names.push_back(one.range.empty() ? one.rule : one.rule + " in " + one.range);
  }
  return names;
}

bool has_diagnostic(const std::vector<Diagnostic>& diagnostics, std::string_view code) {
  return std::ranges::count(diagnostics, code, &Diagnostic::code) > 0;
}

const Finding& finding(const Analysis& analysis, std::string_view rule) {
  const auto found = std::ranges::find(analysis.findings, rule, &Finding::rule);
  if (found == analysis.findings.end()) throw Error("no finding of " + std::string(rule));
  return *found;
}

const RangeSummary& range_at(const Analysis& analysis, std::string_view path) {
  for (const RangeSummary& row : analysis.timeline->ranges.rows) {
    if (analysis.timeline->ranges.path(analysis.timeline->ranges.rows.id_of(row)) == path) return row;
  }
  throw Error("no range " + std::string(path));
}

}  // namespace kerf::test
