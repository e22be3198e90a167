// Where events happened: recordings, devices, streams and threads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "format/model/enum_names.h"
#include "format/model/id.h"
#include "format/model/string_table.h"

namespace kerf {

// What a recording was listening for, which tells "none happened" from "not recorded".
struct Coverage {
  bool timeline = true;  // false: durations are real, but start times only give the order of launches
  bool kernels = false;
  bool copies = false;  // and memsets
  bool calls = false;   // those that launch, copy, allocate, free, record events or wait
  bool all_calls = false;
  bool ranges = false;
  bool syncs = false;
  bool memory = false;
  bool migrations = false;
  bool overheads = false;

  bool operator==(const Coverage&) const = default;
};

// The clock that a recording's times are on.
struct Clock {
  std::string name;                       // recordings that give the same non-empty name share one clock
  std::optional<int64_t> unix_offset_ns;  // add to a time to get nanoseconds since 1970
  std::optional<int64_t> error_ns;        // how far that sum may be from true time

  bool operator==(const Clock&) const = default;
};

// One process's output. The launcher writes one too: it has no events, and brackets those of the program.
struct Recording {
  enum class Role : uint16_t { program, launcher };

  uint64_t uid = 0;  // tells recordings apart across files; the builder fills in a zero
  Role role = Role::program;
  std::string producer;  // "kerf", or the tool whose file was imported
  std::string producer_version;
  std::string host;
  Maybe<uint32_t> pid;
  Maybe<uint32_t> parent_pid;
  std::vector<std::string> command;
  Maybe<uint32_t> rank;
  Maybe<uint32_t> world_size;
  Clock clock;
  Coverage coverage;
  std::optional<int64_t> start_ns;
  std::optional<int64_t> end_ns;
  std::optional<int32_t> exit_status;  // of the program, in the launcher's recording; 128 + signal for a signal
  std::vector<std::pair<std::string, std::string>> settings;  // capture options, such as {"set", "full"}
  std::vector<std::pair<std::string, std::string>> versions;  // such as {"cupti", "13.0.1"}
  std::vector<std::string> sections;                          // TOML of the sections that the user added
  bool ended = false;                                         // false: whatever came last is missing
  std::vector<std::pair<std::string, std::string>> tags;      // the user's labels, from kerf-capture --tag

  bool operator==(const Recording&) const = default;
};
constexpr auto enumerator_names(Recording::Role) { return std::array{"program", "launcher"}; }
using RecordingId = Id<Recording>;

// A physical GPU. Processes that use the same one, by its UUID, share the entry.
struct Device {
  RecordingId recording;  // the first to use it
  uint32_t ordinal = 0;   // as that recording saw it
  std::string uuid;
  std::string name;
  std::string chip;  // such as "GH100"
  Maybe<uint32_t> compute_major;
  Maybe<uint32_t> compute_minor;
  Maybe<uint32_t> sm_count;
  Maybe<uint32_t> max_threads_per_sm;
  Maybe<uint32_t> max_blocks_per_sm;
  Maybe<uint32_t> registers_per_sm;
  Maybe<uint32_t> shared_bytes_per_sm;
  Maybe<uint32_t> max_shared_bytes_per_block;  // with opt-in
  Maybe<uint32_t> l2_bytes;
  Maybe<uint64_t> memory_bytes;
  Maybe<uint64_t> memory_bytes_per_s;  // peak
  Maybe<uint32_t> sm_clock_khz;        // nominal; measured clocks are a Series
  Maybe<uint32_t> memory_clock_khz;

  bool operator==(const Device&) const = default;
};
using DeviceId = Id<Device>;

struct Stream {
  RecordingId recording;
  DeviceId device;
  uint32_t context = 0;
  uint64_t number = 0;
  StringId name;

  bool operator==(const Stream&) const = default;
};
using StreamId = Id<Stream>;

struct Thread {
  RecordingId recording;
  uint64_t number = 0;  // the operating system's id
  StringId name;

  bool operator==(const Thread&) const = default;
};
using ThreadId = Id<Thread>;

}  // namespace kerf
