#include "tests/format/random_report.h"

#include <algorithm>
#include <random>

#include "format/model/builder.h"
#include "support/text/formatted.h"

namespace kerf::test {
namespace {

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  Report make(size_t recordings, size_t events) {
    for (size_t i = 0; i < recordings; ++i) {
      add_recording();
      for (size_t k = 0; k < events / recordings; ++k) add_event();
      add_counters();
    }
    return builder_.finish();
  }

 private:
  uint32_t below(uint32_t bound) { return static_cast<uint32_t>(random_() % bound); }
  Maybe<uint32_t> maybe() { return below(4) == 0 ? Maybe<uint32_t>() : below(3); }
  StringId name() { return builder_.string(formatted("name {} \xff%s\n", below(5))); }
  template <class Enum>
  Enum pick(Enum last) {
    return static_cast<Enum>(below(static_cast<uint32_t>(last) + 1));
  }

  void add_recording() {
    recording_ = builder_.recording({.uid = random_() | 1,
                                     .producer = "synthetic",
                                     .producer_version = "1",
                                     .host = "box",
                                     .pid = below(9999),
                                     .parent_pid = maybe(),
                                     .command = {"app", "", "a b"},
                                     .rank = maybe(),
                                     .world_size = maybe(),
                                     .clock = {"boot", 1'700'000'000'000'000'000, 5000},
                                     .coverage = {true, true, false, true, false, true, false, true, false, true},
                                     .start_ns = 7,
                                     .end_ns = 9,
                                     .exit_status = 3,
                                     .settings = {{"set", "full"}},
                                     .versions = {{"cupti", "13"}},
                                     .sections = {"id = 'mine'"},
                                     .ended = true,
                                     .tags = {{"batch", "8"}, {"", "\xff"}}});
    device_ = builder_.device({recording_, 1, formatted("GPU-{}", random_()), "Synthetic", "GH100", 9, 0, 132, 2048, 32,
                               65536, 233472, 232448, maybe(), uint64_t{1} << 37, uint64_t{3} << 40, 1980000, 3201000});
    stream_ = builder_.stream({recording_, device_, 2, 7, name()});
    other_stream_ = builder_.stream({recording_, device_, 2, 8});
    thread_ = builder_.thread({recording_, uint64_t{1} << 40, name()});
  }

  FrameId stack() {
    FrameId frame;
    for (uint32_t depth = 1 + below(3); depth > 0; --depth)
      frame = builder_.frame({frame, pick(FrameKind::backward), name(), name(), below(2), name()});
    return frame;
  }

  Id<KernelSite> kernel_site() {
    return builder_.site(KernelSite{name(),
                                    stream_,
                                    {1 + below(2), 2, 3},
                                    {4, 5, 6},
                                    {7, 8, 9},
                                    maybe(),
                                    10,
                                    11,
                                    12,
                                    13,
                                    pick(Timing::unfinished),
                                    below(2),
                                    14,
                                    name(),
                                    uint64_t{15} << 32,
                                    below(2) == 0 ? stack() : FrameId(),
                                    name(),
                                    name(),
                                    name(),
                                    maybe(),
                                    0,
                                    uint64_t{below(2)} << 35});
  }

  template <class Site>
  void add(Id<Site> site) {
    now_ns_ += static_cast<int64_t>(below(4000)) - 1000;
    const auto duration_ns = static_cast<int64_t>(random_() >> (20 + below(44)));
    builder_.add(site, now_ns_, duration_ns, below(9) == 0 ? static_cast<uint32_t>(random_()) : ++correlation_);
  }

  void add_event() {
    const MemoryKind memory = pick(MemoryKind::managed);
    switch (below(11)) {
      case 0:
        return add(kernel_site());
      case 1:
        return add(builder_.site(CopySite{uint64_t{below(3)} << 33,
                                          stream_,
                                          pick(Direction::peer),
                                          memory,
                                          MemoryKind::pinned,
                                          device_,
                                          {},
                                          Timing::untimed,
                                          3}));
      case 2:
        return add(builder_.site(MemsetSite{{}, stream_, memory, Timing::disturbed, 4}));
      case 3:
        return add(builder_.site(CallSite{name(), thread_, maybe(), below(2) == 0 ? stack() : FrameId()}));
      case 4:
        return add(builder_.site(
            RangeSite{name(), name(), thread_, pick(RangeKind::operation), below(2), name(), name(), name(), stack()}));
      case 5:
        return add(builder_.site(SyncSite{recording_, below(2) == 0 ? stream_ : StreamId(), pick(SyncKind::context),
                                          below(2) == 0 ? other_stream_ : StreamId(), below(3)}));
      case 6:
        return add(builder_.site(MemorySite{uint64_t{5} << 44, 256, recording_, device_, memory, below(2)}));
      case 7:
        return add(builder_.site(
            OverheadSite{recording_, below(2) == 0 ? thread_ : ThreadId(), pick(OverheadKind::profiler_resource)}));
      case 8:
        return add(builder_.site(UnrecordedSite{recording_}));
      case 9:
        return add(builder_.site(StackSite{thread_, stack()}));
      default:
        return add(builder_.site(MigrationSite{4096, recording_, {}, pick(MigrationKind::cpu_fault), below(2)}));
    }
  }

  void add_counters() {
    const MetricId metric = builder_.metric({"dram__bytes_read.sum", "byte", "bytes read"});
    const SourceLine line{builder_.source_file({"a.cu", "x;\ny;\n"}), 2};
    builder_.add(KernelProfile{kernel_site(),
                               5,
                               {{metric, pick(Collection::imported), 0.1}},
                               {{metric, name()}, {{}, name()}},
                               {metric},
                               {{16, name(), name(), line, {{metric, uint64_t{1} << 50}}}, {32}},
                               name()});
    builder_.add(Series{recording_, device_, metric, {{-5, 1.5}, {now_ns_, 2.5}}});
  }

  std::mt19937_64 random_;
  ReportBuilder builder_;
  RecordingId recording_;
  DeviceId device_;
  StreamId stream_;
  StreamId other_stream_;
  ThreadId thread_;
  int64_t now_ns_ = 1'000'000'000'000;
  uint32_t correlation_ = UINT32_MAX - 20;
};

class Spelling {
 public:
  explicit Spelling(const Report& report) : report_(report) {}

  template <class... Fields>
  std::string all(const Fields&... fields) const {
    return ((of(fields) + "|") + ...);
  }

 private:
  template <class T>
  std::string of(const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      return std::to_string(static_cast<int>(value));
    } else if constexpr (requires { value.has_value(); }) {
      return value.has_value() ? of(*value) : "absent";
    } else if constexpr (requires { value.first; }) {
      return all(value.first, value.second);
    } else {
      return formatted("{}", value);
    }
  }
  template <class T>
  std::string of(const std::vector<T>& items) const {
    std::string text;
    for (const T& item : items) text += all(item);
    return "[" + text + "]";
  }
  std::string of(StringId id) const { return std::string(report_.strings[id]); }
  std::string of(RecordingId id) const { return of(report_.recordings[id].uid); }
  std::string of(DeviceId id) const { return id.valid() ? report_.devices[id].uuid : "none"; }
  std::string of(MetricId id) const {
    return id.valid() ? all(report_.metrics[id].name, report_.metrics[id].unit, report_.metrics[id].description)
                      : "none";
  }
  std::string of(Id<SourceFile> id) const {
    return id.valid() ? all(report_.source_files[id].path, report_.source_files[id].text) : "none";
  }
  std::string of(StreamId id) const {
    if (!id.valid()) return "none";
    const auto& [a, b, c, d, e] = report_.streams[id];
    return all(a, b, c, d, e);
  }
  std::string of(ThreadId id) const {
    if (!id.valid()) return "none";
    const auto& [a, b, c] = report_.threads[id];
    return all(a, b, c);
  }
  std::string of(FrameId id) const { return id.valid() ? of(report_.frames[id]) : "none"; }
  std::string of(Id<KernelSite> id) const { return of(report_.kernels.sites[id]); }

// Naming every member in a binding means that a new one cannot be forgotten here.
#define KERF_SPELL(Type, ...)               \
  std::string of(const Type& value) const { \
    const auto& [__VA_ARGS__] = value;      \
    return all(__VA_ARGS__);                \
  }
  KERF_SPELL(Dim3, a, b, c)
  KERF_SPELL(KernelSite, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  KERF_SPELL(CopySite, a, b, c, d, e, f, g, h, i)
  KERF_SPELL(MemsetSite, a, b, c, d, e)
  KERF_SPELL(CallSite, a, b, c, d)
  KERF_SPELL(StackSite, a, b)
  KERF_SPELL(Frame, a, b, c, d, e, f)
  KERF_SPELL(RangeSite, a, b, c, d, e, f, g, h, i)
  KERF_SPELL(SyncSite, a, b, c, d, e)
  KERF_SPELL(MemorySite, a, b, c, d, e, f)
  KERF_SPELL(MigrationSite, a, b, c, d, e)
  KERF_SPELL(OverheadSite, a, b, c)
  KERF_SPELL(UnrecordedSite, a)
  KERF_SPELL(Clock, a, b, c)
  KERF_SPELL(Coverage, a, b, c, d, e, f, g, h, i, j)
  KERF_SPELL(Recording, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  KERF_SPELL(Device, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  KERF_SPELL(MetricValue, a, b, c)
  KERF_SPELL(MissingValue, a, b)
  KERF_SPELL(SourceLine, a, b)
  KERF_SPELL(InstructionCount, a, b)
  KERF_SPELL(Instruction, a, b, c, d, e)
  KERF_SPELL(KernelProfile, a, b, c, d, e, f, g)
#undef KERF_SPELL

  const Report& report_;
};

}  // namespace

Report random_report(uint32_t seed, size_t recordings, size_t events) {
  return Generator(seed).make(recordings, events);
}

std::vector<std::string> facts(const Report& report) {
  const Spelling spelling(report);
  std::vector<std::string> lines;
  for_each_event_table(report, [&](const auto& table) {
    std::vector<std::string> sites;
    sites.reserve(table.sites.size());
    for (const auto& site : table.sites) sites.push_back(spelling.all(site));
    for (const auto event : table) {
      lines.push_back(formatted("event {} {} {} {}", event.start_ns, event.duration_ns, event.correlation,
                                sites[event.site.index]));
    }
  });
  for (const Recording& recording : report.recordings) lines.push_back("recording " + spelling.all(recording));
  for (const Device& device : report.devices) lines.push_back("device " + spelling.all(device));
  for (const KernelProfile& profile : report.profiles) lines.push_back("profile " + spelling.all(profile));
  for (const Series& series : report.series) {
    for (const Sample& sample : series.samples) {
      lines.push_back("sample " +
                      spelling.all(series.recording, series.device, series.metric, sample.time_ns, sample.value));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace kerf::test
