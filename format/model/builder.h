// The one way that a Report comes to be: capture, the reader, importers, merging and tests all fill a builder.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "format/model/hash_index.h"
#include "format/model/report.h"
#include "support/error.h"

namespace kerf {

// Longer names are cut to this, and source files left without their text.
constexpr size_t kMaxStringBytes = size_t{1} << 16;
constexpr size_t kMaxSourceBytes = size_t{1} << 22;

class ReportBuilder {
 public:
  // Receives the report so far, with only the events, profiles and samples added since the last call, unsorted. Ids
  // stay the same from call to call.
  using Drain = std::function<void(const Report&)>;

  ReportBuilder();
  // Streams in bounded memory: finish() drains what is left, and returns all but the events, profiles and samples.
  explicit ReportBuilder(Drain drain, size_t batch_events = size_t{1} << 16);
  ReportBuilder(ReportBuilder&&) noexcept;
  ReportBuilder& operator=(ReportBuilder&&) noexcept;
  ~ReportBuilder();

  // Each of these returns the id that an equal thing already has, if any.
  StringId string(std::string_view text);
  // By uid; a known one is replaced. Its clock must be set before its first event is added.
  RecordingId recording(Recording recording);
  // By UUID, else by recording and ordinal. Properties fill in those that a known one lacks.
  DeviceId device(const Device& device);
  // These two by everything but the name, which is set where one is given.
  StreamId stream(const Stream& stream);
  ThreadId thread(const Thread& thread);
  MetricId metric(const Metric& metric);  // by name
  Id<SourceFile> source_file(SourceFile file);
  // Past kMaxStackDepth it returns the caller, and adds a diagnostic.
  FrameId frame(const Frame& frame);
  template <class Site>
  Id<Site> site(const Site& site) {
    static_assert(std::has_unique_object_representations_v<Site>);
    auto& table = table_of<Site>(report_);
    const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(&site), sizeof site});
    const auto equals = [&](uint32_t i) { return table.sites[Id<Site>(i)] == site; };
    const Id<Site> id(site_indexes_[table].find_or_add(hash, table.sites.size(), equals));
    return id.index == table.sites.size() ? table.sites.add(site) : id;
  }

  // In any order. Throws Error for a time or duration that no clock could give.
  template <class Site>
  void add(Id<Site> site, int64_t start_ns, int64_t duration_ns, uint32_t correlation = 0) {
    if (start_ns < -kMaxTimeNs || start_ns > kMaxTimeNs || duration_ns < 0 || duration_ns > kMaxDurationNs ||
        duration_ns > duration_left_ns_) {
      refuse_time(start_ns, duration_ns);
    }
    duration_left_ns_ -= duration_ns;
    table_of<Site>(report_).append(start_ns, duration_ns, correlation, site.index);
    if (++batched_ == batch_events_) drain();
  }
  void add(KernelProfile profile);  // values that are not finite become missing
  void add(Series series);          // extends one with the same recording, device and metric
  void add(Diagnostic diagnostic);  // one that differs only in its count adds to the count

  // Adds all that `other` holds, moving its times onto this report's clock. Recordings that are here already continue.
  void append(const Report& other) { merge(other, true); }
  // Likewise, but those recordings stay as they are, so `other` need give no more of them than their uids.
  void extend(const Report& other) { merge(other, false); }
  bool has_recording(uint64_t uid) const;

  // For what is learnt late, such as the end. The uid and the clock must not change.
  Recording& edit(RecordingId id) { return report_.recordings[id]; }
  const Report& report() const { return report_; }

  // Sorts the events, and adds a diagnostic for each recording that has not ended. The builder is then spent.
  Report finish();
  // The report as it stands, without those diagnostics: a part of a recording that goes on.
  Report take_part();

 private:
  struct Indexes;

  [[noreturn]] static void refuse_time(int64_t start_ns, int64_t duration_ns);
  void merge(const Report& other, bool replace_recordings);
  void drain();

  Report report_;
  std::unique_ptr<Indexes> indexes_;
  PerEventTable<HashIndex> site_indexes_;
  Drain drain_;
  size_t batch_events_ = SIZE_MAX;
  size_t batched_ = 0;
  int64_t duration_left_ns_ = kMaxTimeNs;  // so that any sum of durations fits
};

}  // namespace kerf
