// Synthetic reports with known answers, written as the program that would make them.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analyze/analysis.h"
#include "format/model/builder.h"

namespace kerf::test {

constexpr int64_t kUs = 1000;
constexpr int64_t kMs = 1000 * kUs;

// One process with one GPU. The host's clock moves with each call; work starts when its call has returned and its
// stream is free.
class Program {
 public:
  using Settings = std::vector<std::pair<std::string, std::string>>;
  explicit Program(ReportBuilder& builder, Maybe<uint32_t> rank = {}, Settings settings = {});

  int64_t now_ns = 0;
  int64_t launch_ns = 5 * kUs;  // what a call that starts work takes
  uint64_t thread = 1;
  uint64_t stream = 1;
  Timing timing = Timing::measured;
  StringId graph_ranges;
  uint32_t registers = 32;
  uint32_t code = 0;
  std::string domain;  // of the ranges that open

  void host(int64_t duration_ns);
  void unrecorded(int64_t duration_ns);
  void stall_stream(int64_t duration_ns) { enqueue(duration_ns); }  // as work that is not recorded does
  void overhead(OverheadKind kind, int64_t duration_ns);
  void launch(const std::string& name, int64_t duration_ns);
  // These two return when the GPU is done.
  void copy(uint64_t bytes, int64_t duration_ns, MemoryKind host_memory = MemoryKind::pinned);
  void sync();
  // The current stream's next work waits for what `other` holds now, and the report says so.
  void wait_for_stream(uint64_t other);
  // One call that starts them all, once it has taken `call_ns`.
  void launch_graph(const std::string& name, int count, int64_t each_ns, int64_t call_ns);
  uint32_t call(const std::string& name, int64_t duration_ns);
  void allocate(uint64_t address, uint64_t bytes, int64_t duration_ns = 100 * kUs);
  void release(uint64_t address, int64_t duration_ns = 100 * kUs);

  template <class Body>
  void range(const std::string& name, const Body& body, RangeKind kind = RangeKind::push_pop) {
    const RangeSite site = {builder_.string(name), builder_.string(domain), builder_.thread({recording_, thread}),
                            kind};
    const int64_t start_ns = now_ns++;
    body();
    builder_.add(builder_.site(site), start_ns, now_ns++ - start_ns);
  }

  // What `body` calls has this frame on its stack, and so has the time that it spends in host().
  template <class Body>
  void at(const HostLine& line, const Body& body) {
    const FrameId caller = stack_;
    stack_ = builder_.frame({caller, FrameKind::python, builder_.string(line.function), builder_.string(line.file),
                             line.line, builder_.string(line.text)});
    body();
    stack_ = caller;
  }

 private:
  StreamId stream_id() { return builder_.stream({recording_, device_, 0, stream}); }
  int64_t enqueue(int64_t duration_ns);

  ReportBuilder& builder_;
  RecordingId recording_;
  DeviceId device_;
  FrameId stack_;
  uint32_t correlation_ = 0;
  std::map<uint64_t, int64_t> busy_until_ns_;  // by stream
};

template <class Body>
Report record(const Body& body) {
  ReportBuilder builder;
  Program program(builder);
  body(program);
  return builder.finish();
}

template <class Body>
void repeat(int times, const Body& body) {
  for (int i = 0; i < times; ++i) body();
}

// Nested ranges, several streams and ranks, copies and waits, in an order that the seed decides.
Report random_program(uint32_t seed);

// Such as "excessive-sync in solve", for the rules about the run, in their ranking.
std::vector<std::string> run_warnings(const Analysis& analysis);
bool has_diagnostic(const std::vector<Diagnostic>& diagnostics, std::string_view code);
// The first of that rule. Throws when there is none.
const Finding& finding(const Analysis& analysis, std::string_view rule);
const RangeSummary& range_at(const Analysis& analysis, std::string_view path);

}  // namespace kerf::test
