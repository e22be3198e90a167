#include "capture/counters/replay/profile_joiner.h"

#include <algorithm>
#include <utility>

#include "format/model/kernel_name.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::capture {

std::string unequal_work(std::vector<int64_t> durations_ns, uint32_t patched_passes) {
  constexpr int64_t kNoiseNs = 10'000;
  if (durations_ns.size() <= patched_passes + 1) return {};
  std::ranges::sort(durations_ns);
  const int64_t shortest = durations_ns.front();
  const int64_t longest = durations_ns[durations_ns.size() - 1 - patched_passes];
  if (longest <= shortest + shortest / 2 + kNoiseNs) return {};
  return formatted("its launches took from {} to {}, so their passes do not add up to one: use --replay kernel",
                   format_duration(static_cast<double>(shortest)), format_duration(static_cast<double>(longest)));
}

void ProfileJoiner::hide(uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  if (!hidden_.empty() && hidden_.rbegin()->second + 1 == correlation) {
    hidden_.rbegin()->second = correlation;
  } else if (correlation != 0) {
    hidden_.try_emplace(correlation, correlation);
  }
}

bool ProfileJoiner::hides(uint32_t correlation) const {
  const std::lock_guard lock(mutex_);
  const auto after = hidden_.upper_bound(correlation);
  return after != hidden_.begin() && correlation <= std::prev(after)->second;
}

void ProfileJoiner::watch(uint32_t correlation, bool disturbed) {
  const std::lock_guard lock(mutex_);
  watched_[correlation].disturbed |= disturbed;
}

bool ProfileJoiner::review(const Report& part, uint32_t correlation, int64_t duration_ns, KernelSite& site) {
  const std::lock_guard lock(mutex_);
  const auto watched = watched_.find(correlation);
  if (watched == watched_.end()) return true;
  const std::string_view name = part.strings[site.name];
  if (name == "WaitNs") return false;  // CUPTI runs it before a counted launch, under that launch's correlation
  if (watched->second.disturbed && site.timing == Timing::measured) site.timing = Timing::disturbed;
  const Stream& stream = part.streams[site.stream];
  std::vector<Record>& records = watched->second.records;
  if (site.graph == 0) records.clear();
  records.push_back({site, std::string(name), stream, part.devices[stream.device], duration_ns});
  return true;
}

void ProfileJoiner::submit(Measurement measurement) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(measurement));
}

void ProfileJoiner::note(Diagnostic diagnostic) {
  const std::lock_guard lock(mutex_);
  diagnostics_.push_back(std::move(diagnostic));
}

const ProfileJoiner::Record* ProfileJoiner::record_of(uint32_t correlation,
                                                      const std::optional<LaunchKey>& node) const {
  const auto watched = watched_.find(correlation);
  if (watched == watched_.end()) return nullptr;
  const std::string name = node ? demangle(node->symbol) : "";
  for (const Record& record : watched->second.records) {
    const KernelSite& site = record.site;
    if (!node || (record.name == name && site.grid == node->grid && site.block == node->block &&
                  site.dynamic_shared_bytes == node->shared_bytes && (site.code == 0 || site.code == node->code))) {
      return &record;
    }
  }
  return nullptr;
}

void ProfileJoiner::publish(ReportBuilder& part, RecordingId recording, bool last) {
  const std::lock_guard lock(mutex_);
  for (Diagnostic& diagnostic : std::exchange(diagnostics_, {})) {
    diagnostic.recording = recording;
    part.add(std::move(diagnostic));
  }
  const auto arrived = [this](uint32_t correlation) { return record_of(correlation) != nullptr; };
  for (Measurement& measurement : std::exchange(waiting_, {})) {
    if (record_of(measurement.correlation, measurement.node) != nullptr &&
        (last || std::ranges::all_of(measurement.pass_correlations, arrived))) {
      add_profile(measurement, part, recording);
    } else if (last) {
      part.add({Severity::warning, "counters-lost", "counters were left out because their launch was not traced", 1,
                recording});
    } else {
      waiting_.push_back(std::move(measurement));
    }
  }
}

void ProfileJoiner::add_profile(const Measurement& measurement, ReportBuilder& part, RecordingId recording) const {
  Record record = *record_of(measurement.correlation, measurement.node);
  record.device.recording = recording;
  record.site.name = part.string(record.name);
  record.site.stream =
      part.stream({recording, part.device(record.device), record.stream.context, record.stream.number});
  // The other ids were an earlier part's.
  record.site.graph_ranges = record.site.collective = record.site.group = record.site.element_type = {};
  record.site.graph_stack = {};
  KernelProfile profile{part.site(record.site), measurement.correlation};

  std::vector<int64_t> durations_ns;
  for (const uint32_t correlation : measurement.pass_correlations) {
    const Record* pass = record_of(correlation);
    if (pass != nullptr && has_duration(pass->site.timing)) durations_ns.push_back(pass->duration_ns);
  }
  const std::string missing =
      measurement.missing.empty() ? unequal_work(durations_ns, measurement.patched_passes) : measurement.missing;
  if (!missing.empty()) {
    profile.missing.push_back({{}, part.string(missing)});
    part.add({Severity::note, "counters-missing", "some kernels have no counters: kerf-analyze --details says why", 1,
              recording});
  }
  for (const Reading& reading : missing.empty() ? std::span(measurement.readings) : std::span<const Reading>()) {
    const MetricId metric = part.metric(reading.metric);
    if (reading.missing.empty()) {
      profile.values.push_back({metric, measurement.collection, reading.value});
    } else {
      profile.missing.push_back({metric, part.string(reading.missing)});
    }
  }
  add_instructions(measurement.code, measurement.symbol, part, profile);
  profile.source_note = part.string(measurement.code.note);
  part.add(std::move(profile));
}

}  // namespace kerf::capture
