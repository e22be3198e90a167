#include "format/convert/csv/ncu_launch.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "format/convert/csv/layout.h"
#include "format/convert/import/decimal.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::convert {
namespace {

constexpr std::string_view kDuration = "gpu__time_duration.sum";
constexpr std::string_view kAttribute = "device__attribute_";
// A summary's row becomes that many events, so a few bytes could otherwise ask for any amount of memory.
constexpr uint64_t kMaxSummarizedLaunches = 1'000'000;

constexpr std::pair<std::string_view, Maybe<uint32_t> Device::*> kDeviceMetrics[] = {
    {"device__attribute_compute_capability_major", &Device::compute_major},
    {"device__attribute_compute_capability_minor", &Device::compute_minor},
    {"device__attribute_multiprocessor_count", &Device::sm_count},
    {"launch__sm_count", &Device::sm_count},
    {"device__attribute_max_threads_per_multiprocessor", &Device::max_threads_per_sm},
    {"device__attribute_max_blocks_per_multiprocessor", &Device::max_blocks_per_sm},
    {"device__attribute_max_registers_per_multiprocessor", &Device::registers_per_sm},
    {"device__attribute_max_shared_memory_per_multiprocessor", &Device::shared_bytes_per_sm},
    {"device__attribute_max_shared_memory_per_block_optin", &Device::max_shared_bytes_per_block},
    {"device__attribute_l2_cache_size", &Device::l2_bytes},
    {"device__attribute_clock_rate", &Device::sm_clock_khz},
    {"device__attribute_memory_clock_rate", &Device::memory_clock_khz},
};

Quantity quantity_of(const NcuColumn& column, bool is_mean) {
  const std::string& name = column.metric;
  if (column.unit.name == "%") return Quantity::percentage;
  const bool counted = name.ends_with(".sum") || name.ends_with(".max") || name.ends_with(".min");
  const bool setting =
      name.starts_with(kAttribute) || (name.starts_with("launch__") && !name.starts_with("launch__waves"));
  return column.unit.factor == 1 && (setting || (counted && !is_mean)) ? Quantity::whole : Quantity::any;
}

// "32.77 Kbyte" of shared memory is 32,768 bytes, and two bytes more would change the occupancy. Of the sizes that
// round to what is written, this is the one with the most factors of two.
double roundest_size(double bytes, double unit_bytes) {
  const double slack = unit_bytes / 200;
  if (std::abs(std::remainder(bytes, 2 * slack)) > 1e-3) return std::round(bytes);  // it has more than two decimals
  for (int power = 20; power > 0; --power) {
    const double size = std::ldexp(std::round(std::ldexp(bytes, -power)), power);
    if (std::abs(size - bytes) <= slack) return size;
  }
  return std::round(bytes);
}

class LaunchAdder {
 public:
  LaunchAdder(const std::vector<NcuColumn>& columns, const NumberReader& numbers, ReportBuilder& builder)
      : columns_(columns), numbers_(numbers), builder_(builder) {}

  void add(const NcuLaunch& launch, ImportedRecording& recording) {
    KernelProfile profile = read_profile(launch);
    KernelSite site = kernel_site(launch, recording);
    const uint64_t count = invocations(launch);
    const auto duration = values_.find(kDuration);
    const double total_ns = duration == values_.end() ? -1 : duration->second * static_cast<double>(count);
    const bool timed = total_ns >= 0 && total_ns < static_cast<double>(kMaxDurationNs);
    site.timing = timed ? Timing::disturbed : Timing::untimed;
    untimed_ += timed ? 0 : count;

    profile.site = builder_.site(site);
    profile.correlation = correlation_ + 1;
    builder_.add(std::move(profile));
    uint64_t left_ns = timed ? std::llround(total_ns) : 0;
    for (uint64_t left = count; left > 0; --left) {
      const auto duration_ns = static_cast<int64_t>(left_ns / left);
      recording.add(site, next_start_ns_, duration_ns, ++correlation_);
      next_start_ns_ += std::max<int64_t>(duration_ns, 1);
      left_ns -= duration_ns;
    }
  }

  void report(ImportedRecording& first) const {
    if (untimed_ > 0) {
      first.note(Severity::warning, "import-untimed",
                 "launches have no duration in the export; add the metric gpu__time_duration.sum to it", untimed_);
    }
    if (summarized_ > 0) {
      first.note(
          Severity::warning, "import-summary",
          "the export is a summary: each launch is given its kernel's mean, so totals hold but the spread does not");
    }
    if (rounded_durations_) {
      first.note(Severity::note, "import-rounded",
                 "durations were rounded to their unit in the export; --print-units base keeps every digit");
    }
    if (shortened_ > 0) {
      first.note(Severity::warning, "import-rounded",
                 "counts in scientific notation may have lost digits, as when a spreadsheet saves them", shortened_);
    }
  }

 private:
  // Fills values_ too. A metric that several sections show counts once.
  KernelProfile read_profile(const NcuLaunch& launch) {
    KernelProfile profile;
    values_.clear();
    const auto id_of = [this](const NcuColumn& column) { return builder_.metric({column.metric, column.unit.name}); };
    for (const NcuReading& reading : launch.readings) {
      const NcuColumn& column = columns_[reading.column];
      if (!reading.number || values_.contains(column.metric)) continue;
      const Quantity quantity = quantity_of(column, launch.invocations.has_value());
      double value = numbers_.settle(*reading.number, reading.column + 1, column.label, quantity) * column.unit.factor;
      if (column.unit.factor != 1) {
        // Takes off the noise that scaling a decimal leaves in a double.
        if (std::abs(value - std::round(value)) < 1e-9 * std::abs(value)) value = std::round(value);
        if (column.metric.starts_with("launch__shared_mem")) value = roundest_size(value, column.unit.factor);
      }
      if (column.metric == kDuration) {
        if (column.unit.name != "ns") {
          throw Error(
              formatted("line {}: {} has \"{}\" for a unit, which is not a time unit. Export it again, with its units",
                        reading.number->line, column.label, column.unit.name));
        }
        rounded_durations_ |= column.unit.factor > 1e3 && std::fmod(value, column.unit.factor / 100) == 0;
      }
      shortened_ += reading.number->scientific && quantity == Quantity::whole;
      values_.emplace(column.metric, value);
      if (!column.metric.starts_with(kAttribute))
        profile.values.push_back({id_of(column), Collection::imported, value});
    }
    std::set<std::string_view> missed;
    for (const NcuReading& reading : launch.readings) {
      const NcuColumn& column = columns_[reading.column];
      if (values_.contains(column.metric) || column.metric.starts_with(kAttribute) ||
          !missed.insert(column.metric).second)
        continue;
      profile.missing.push_back({id_of(column), builder_.string("the export has no value for it")});
    }
    return profile;
  }

  template <class T = uint32_t>
  Maybe<T> whole(std::string_view metric) const {
    const auto found = values_.find(metric);
    if (found == values_.end() || !(std::abs(found->second) < 0x1p62)) return {};
    return as_maybe<T>(std::llround(found->second));
  }

  DeviceId device(const NcuLaunch& launch, RecordingId recording) {
    Device device = parse_device(launch.device);
    device.recording = recording;
    if (launch.device.empty()) device.ordinal = whole("device__attribute_device_index").value_or(0);
    if (!launch.device_name.empty()) device.name = launch.device_name;
    // "8.6", which a spreadsheet makes "8,6", or "8" of "8.0".
    std::string capability = launch.capability;
    std::ranges::replace(capability, ',', '.');
    if (const std::optional<int64_t> tenths = parse_scaled(capability, 1); tenths >= 10 && tenths < 500) {
      device.compute_major = static_cast<uint32_t>(*tenths / 10);
      device.compute_minor = static_cast<uint32_t>(*tenths % 10);
    }
    for (const auto& [metric, field] : kDeviceMetrics) {
      if (!(device.*field)) device.*field = whole(metric);
    }
    device.memory_bytes = whole<uint64_t>("device__attribute_total_memory");
    return builder_.device(device);
  }

  KernelSite kernel_site(const NcuLaunch& launch, const ImportedRecording& recording) {
    KernelSite site{.name = launch.name, .grid = launch.grid, .block = launch.block};
    site.stream = builder_.stream(
        {recording.id(), device(launch, recording.id()), launch.context.value_or(0), launch.stream.value_or(0)});
    // Older exports may give just the number of blocks and threads, which then stands as the first dimension.
    const auto dimensions = [this](const std::string& prefix) {
      const Dim3 each = make_dimensions(whole(prefix + "dim_x"), whole(prefix + "dim_y"), whole(prefix + "dim_z"));
      return each.known() ? each : make_dimensions(whole(prefix + "size"), {}, {});
    };
    if (!site.grid.known()) site.grid = dimensions("launch__grid_");
    if (!site.block.known()) site.block = dimensions("launch__block_");
    site.cluster = dimensions("launch__cluster_");
    site.registers = whole("launch__registers_per_thread");
    site.static_shared_bytes = whole("launch__shared_mem_per_block_static");
    site.dynamic_shared_bytes = whole("launch__shared_mem_per_block_dynamic");
    site.carveout_bytes = whole("launch__shared_mem_config_size");
    return site;
  }

  uint64_t invocations(const NcuLaunch& launch) {
    if (!launch.invocations) return 1;
    const double count = numbers_.settle(*launch.invocations, 0, "Invocations", Quantity::whole);
    if (count < 1 || count > static_cast<double>(kMaxSummarizedLaunches - summarized_)) {
      throw Error(formatted("line {}: {} invocations; a summary may hold from 1 to {} in all", launch.invocations->line,
                            count, format_count(kMaxSummarizedLaunches)));
    }
    summarized_ += static_cast<uint64_t>(count);
    return static_cast<uint64_t>(count);
  }

  const std::vector<NcuColumn>& columns_;
  const NumberReader& numbers_;
  ReportBuilder& builder_;
  std::unordered_map<std::string_view, double> values_;  // of the launch at hand, in base units
  int64_t next_start_ns_ = 0;
  uint32_t correlation_ = 0;
  uint64_t untimed_ = 0;
  uint64_t summarized_ = 0;
  uint64_t shortened_ = 0;
  bool rounded_durations_ = false;
};

}  // namespace

ImportedRecording add_ncu_launches(const std::vector<NcuLaunch>& launches, const std::vector<NcuColumn>& columns,
                                   const NumberReader& numbers, uint64_t fingerprint, ReportBuilder& builder) {
  LaunchAdder adder(columns, numbers, builder);
  std::map<std::string, ImportedRecording> recordings;
  for (const NcuLaunch& launch : launches) {
    const std::string key = formatted("{} {}", *launch.pid, launch.host);
    auto found = recordings.find(key);
    if (found == recordings.end()) {
      Recording recording{.uid = stable_hash(fingerprint, key), .producer = "Nsight Compute", .pid = launch.pid};
      if (launch.host != "127.0.0.1") recording.host = launch.host;
      if (!launch.process.empty()) recording.command = {launch.process};
      recording.coverage = {.timeline = false, .kernels = true};
      recording.ended = true;
      found = recordings.try_emplace(key, builder, std::move(recording)).first;
    }
    adder.add(launch, found->second);
  }
  adder.report(recordings.begin()->second);
  return recordings.begin()->second;
}

}  // namespace kerf::convert
