// Copies parts of one report into a builder, giving each thing the id that it has there. Reading a chunk, merging
// reports and cutting a report into chunks are all this.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "format/model/builder.h"

namespace kerf {

class Translation {
 public:
  Translation(const Report& from, ReportBuilder& to) : from_(from), to_(to) {}

  // A recording must be mapped before anything of it is copied. Devices of unmapped ones go to the last one mapped.
  void map_recording(RecordingId from, RecordingId to, int64_t shift_ns);

  StringId operator()(StringId id) { return to_.string(from_.strings[id]); }
  RecordingId operator()(RecordingId id);
  DeviceId operator()(DeviceId id);
  StreamId operator()(StreamId id);
  ThreadId operator()(ThreadId id);
  MetricId operator()(MetricId id);
  Id<SourceFile> operator()(Id<SourceFile> id);
  FrameId operator()(FrameId id);
  template <class Site>
  Id<Site> operator()(Id<Site> id) {
    Site site = table_of<Site>(from_).sites[id];
    for_each_member(site, [this](auto& member) {
      if constexpr (requires { member.index; }) member = (*this)(member);  // ids of every type
    });
    return to_.site(site);
  }

  void copy(const KernelProfile& profile);
  void copy(const Series& series);
  void copy_everything();

 private:
  struct Target {
    RecordingId id;
    int64_t shift_ns = 0;
  };

  template <class Site>
  void copy_events(const EventTable<Site>& table);

  const Report& from_;
  ReportBuilder& to_;
  std::unordered_map<uint32_t, Target> recordings_;
  RecordingId last_recording_;
  std::unordered_map<uint32_t, DeviceId> devices_;
  std::unordered_map<uint32_t, StreamId> streams_;
  std::unordered_map<uint32_t, ThreadId> threads_;
  std::unordered_map<uint32_t, MetricId> metrics_;
  std::unordered_map<uint32_t, Id<SourceFile>> source_files_;
  std::unordered_map<uint32_t, FrameId> frames_;
};

// The sum, or Error where it leaves the range of times.
int64_t shifted(int64_t time_ns, int64_t shift_ns);

// Says how well the times of `recording` line up with those on the clock `target`.
Diagnostic clock_diagnostic(const Clock& target, const Recording& recording);

}  // namespace kerf
