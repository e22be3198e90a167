#include "tests/bench/synthetic/synthetic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "format/writer.h"
#include "support/text/formatted.h"
#include "support/version.h"

namespace kerf::synthetic {
namespace {

constexpr int kLayers = 8;
constexpr int kAttentionLaunches = 30;
constexpr int kMlpLaunches = 14;
constexpr int kBackwardLaunches = 660;
constexpr int kOptimizerLaunches = 76;
constexpr int kLaunchesPerStep = kLayers * (kAttentionLaunches + kMlpLaunches) + kBackwardLaunches + kOptimizerLaunches;

// The deciles of kernel duration in a torch.profiler trace of train_gpt.py, with a lower top.
constexpr std::array<double, 11> kDecilesNs = {672, 1025, 1152, 1280, 1440, 2048, 3040, 6688, 11264, 14815, 40000};

// SplitMix64's finalizer: the same on every platform, unlike the standard distributions.
uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

double unit_interval(uint64_t key) { return static_cast<double>(mix(key + 1) >> 11) * 0x1p-53; }

std::string kernel_name(uint32_t index) {
  switch (index % 4) {
    case 0:
      return formatted("synthetic_gemm_bf16_tile128x128x64_variant{}", index);
    case 1:
      return formatted("void synthetic::reduce_kernel<512, synthetic::ReduceOp<float, {}>>(float const*, float*)",
                       index);
    default:
      return formatted(
          "void synthetic::vectorized_elementwise_kernel<4, synthetic::Functor<float, {}>, std::array<char*, "
          "3ul>>(int, "
          "std::array<char*, 3ul>)",
          index);
  }
}

class Generator {
 public:
  Generator(const Options& options, ReportBuilder& builder)
      : options_(options), builder_(builder), left_(options.events), random_(mix(options.seed)) {}

  void run() {
    describe_run();
    for (uint64_t i = 0; i < 48; ++i) allocate(i);
    while (left_ > 0) step();
    Recording& recording = builder_.edit(recording_);
    recording.end_ns = std::max(host_ns_, gpu_ns_);
    recording.ended = true;
  }

 private:
  struct Kernel {
    Id<KernelSite> site;
    double duration_ns = 0;
  };

  void describe_run() {
    Recording recording;
    recording.uid = mix(options_.seed ^ mix(options_.events)) | 1;
    recording.producer = "kerf-synthetic";
    recording.producer_version = version();
    recording.host = "synthetic";
    recording.pid = 1000;
    recording.command = {"kerf-synthetic", "--events", std::to_string(options_.events)};
    recording.coverage = {
        .kernels = true, .copies = true, .calls = true, .ranges = true, .syncs = true, .memory = true};
    recording.start_ns = host_ns_;
    recording_ = builder_.recording(recording);
    builder_.add({Severity::note, "synthetic", "this report is synthetic: no GPU ran it", 0, recording_});
    device_ = builder_.device({.recording = recording_,
                               .name = "Synthetic GPU",
                               .compute_major = 9,
                               .compute_minor = 0,
                               .sm_count = 132,
                               .max_threads_per_sm = 2048,
                               .max_blocks_per_sm = 32,
                               .registers_per_sm = 65536,
                               .shared_bytes_per_sm = 233472,
                               .max_shared_bytes_per_block = 232448});
    stream_ = builder_.stream({recording_, device_, 1, 7});
    main_ = builder_.thread({recording_, 1000});
    const ThreadId autograd = builder_.thread({recording_, 1001, builder_.string("autograd")});
    main_launch_ = call_site("cudaLaunchKernel", main_);
    backward_launch_ = call_site("cudaLaunchKernel", autograd);
    memset_call_ = call_site("cudaMemsetAsync", autograd);
    copy_call_ = call_site("cudaMemcpyAsync", main_);
    memset_ = builder_.site(MemsetSite{4096, stream_, MemoryKind::device});
    copy_ =
        builder_.site(CopySite{65536, stream_, Direction::device_to_device, MemoryKind::device, MemoryKind::device});
    kernels_.resize(std::max(options_.kernel_names, 1U));
  }

  Id<CallSite> call_site(std::string_view name, ThreadId thread) {
    return builder_.site(CallSite{builder_.string(name), thread, 0});
  }

  const Kernel& kernel(uint32_t index) {
    Kernel& found = kernels_[index];
    if (found.site.valid()) return found;
    found.site = builder_.site(KernelSite{.name = builder_.string(kernel_name(index)),
                                          .stream = stream_,
                                          .grid = {132U << (index % 5), 1, 1},
                                          .block = {128U << (index % 2), 1, 1},
                                          .registers = 24 + 8 * (index % 6),
                                          .static_shared_bytes = 0,
                                          .dynamic_shared_bytes = index % 4 == 0 ? 32768U : 0U,
                                          .local_bytes = 0});
    const double place = 10 * unit_interval(index);
    const auto decile = static_cast<size_t>(place);
    found.duration_ns = options_.kernel_scale * std::lerp(kDecilesNs[decile], kDecilesNs[decile + 1], place - decile);
    return found;
  }

  // `ns`, give or take `share` of it.
  int64_t jitter(double ns, double share) {
    return static_cast<int64_t>(ns * (1 + share * (2 * unit_interval(random_++) - 1)));
  }

  // Sets aside room for `count` events; once there is none, a last odd event becomes a mark.
  bool take(uint64_t count) {
    if (left_ >= count) {
      left_ -= count;
      return true;
    }
    for (; left_ > 0; --left_) {
      builder_.add(builder_.site(RangeSite{builder_.string("end"), {}, main_, RangeKind::mark}), host_ns_, 0);
    }
    return false;
  }

  template <class Site>
  void launch(Id<CallSite> call, Id<Site> work, int64_t duration_ns) {
    if (!take(2)) return;
    host_ns_ += jitter(34000, 0.4);
    const int64_t call_ns = jitter(5500, 0.25);
    builder_.add(call, host_ns_, call_ns, ++correlation_);
    host_ns_ += call_ns;
    gpu_ns_ = std::max(gpu_ns_ + 1000, host_ns_ + jitter(2500, 0.3));
    builder_.add(work, gpu_ns_, duration_ns, correlation_);
    gpu_ns_ += duration_ns;
  }

  // A few names recur in a pattern that every layer repeats. More than a pattern holds are used in turn.
  void launch_kernels(Id<CallSite> call, int count, uint32_t pattern) {
    for (int i = 0; i < count; ++i, ++launches_) {
      const uint64_t choice = kernels_.size() > kLaunchesPerStep / 8 ? launches_ : pattern + i % 82;
      const Kernel& chosen = kernel(static_cast<uint32_t>(choice % kernels_.size()));
      launch(call, chosen.site, jitter(chosen.duration_ns, 0.04));
      if (call == backward_launch_ && i % 14 == 13) launch(memset_call_, memset_, jitter(900, 0.1));
    }
  }

  template <class Body>
  void range(std::string_view name, const Body& body) {
    if (!take(1)) return;
    const int64_t start_ns = host_ns_ += jitter(2000, 0.2);
    body();
    host_ns_ += jitter(2000, 0.2);
    builder_.add(builder_.site(RangeSite{builder_.string(name), {}, main_}), start_ns, host_ns_ - start_ns);
  }

  std::string layer_label(const char* name) {
    return options_.range_names == 0 ? name : formatted("layer {}", labels_++ % options_.range_names);
  }

  void allocate(uint64_t index) {
    if (!take(2)) return;
    constexpr uint64_t kBytes = 20 << 20;
    const int64_t call_ns = jitter(90000, 0.3);
    builder_.add(call_site("cudaMalloc", main_), host_ns_, call_ns, ++correlation_);
    host_ns_ += call_ns;
    builder_.add(builder_.site(MemorySite{(index + 1) << 32, kBytes, recording_, device_, MemoryKind::device}),
                 host_ns_, 0, correlation_);
  }

  void synchronize() {
    if (!take(2)) return;
    const int64_t wait_ns = std::max<int64_t>(gpu_ns_ - host_ns_, 0) + jitter(6000, 0.2);
    builder_.add(call_site("cudaDeviceSynchronize", main_), host_ns_, wait_ns, ++correlation_);
    builder_.add(builder_.site(SyncSite{recording_, {}, SyncKind::context}), host_ns_, wait_ns, correlation_);
    host_ns_ += wait_ns;
  }

  void step() {
    range("step", [&] {
      range("forward", [&] {
        for (int layer = 0; layer < kLayers; ++layer) {
          range(layer_label("attention"), [&] { launch_kernels(main_launch_, kAttentionLaunches, 0); });
          range(layer_label("mlp"), [&] { launch_kernels(main_launch_, kMlpLaunches, kAttentionLaunches); });
          launch(copy_call_, copy_, jitter(1800, 0.1));
        }
      });
      range("backward", [&] { launch_kernels(backward_launch_, kBackwardLaunches, 44); });
      range("optimizer", [&] { launch_kernels(main_launch_, kOptimizerLaunches, 126); });
    });
    synchronize();
  }

  const Options& options_;
  ReportBuilder& builder_;
  uint64_t left_;
  uint64_t random_;
  uint64_t launches_ = 0;
  uint64_t labels_ = 0;
  uint32_t correlation_ = 0;
  int64_t host_ns_ = 1'000'000'000;
  int64_t gpu_ns_ = 0;  // when the stream is next free
  RecordingId recording_;
  DeviceId device_;
  StreamId stream_;
  ThreadId main_;
  Id<CallSite> main_launch_, backward_launch_, memset_call_, copy_call_;
  Id<MemsetSite> memset_;
  Id<CopySite> copy_;
  std::vector<Kernel> kernels_;
};

}  // namespace

void generate(const Options& options, ReportBuilder& builder) { Generator(options, builder).run(); }

Report make_report(const Options& options) {
  ReportBuilder builder;
  generate(options, builder);
  return builder.finish();
}

void write_file(const Options& options, const std::filesystem::path& path) {
  OutputFile file(path, OutputFile::Existing::replace);
  ReportWriter writer([&](std::string_view chunk) { file.write(chunk); });
  ReportBuilder builder([&](const Report& part) { writer.write(part); });
  generate(options, builder);
  const Report rest = builder.finish();
  writer.write_diagnostics(rest);
  writer.end(rest);
  file.commit();
}

}  // namespace kerf::synthetic
