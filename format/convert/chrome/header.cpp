#include "format/convert/chrome/header.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "format/convert/chrome/framing.h"
#include "format/convert/import/decimal.h"
#include "format/convert/import/importer.h"
#include "support/text/formatted.h"
#include "support/text/json_writer.h"

namespace kerf::convert {
namespace {

constexpr std::string_view kBaseKey = "baseTimeNanoseconds";

// Kineto's names, and for what it lacks, names in its style.
constexpr std::pair<std::string_view, Maybe<uint32_t> Device::*> kDeviceNumbers[] = {
    {"computeMajor", &Device::compute_major},
    {"computeMinor", &Device::compute_minor},
    {"numSms", &Device::sm_count},
    {"maxThreadsPerMultiprocessor", &Device::max_threads_per_sm},
    {"maxBlocksPerMultiprocessor", &Device::max_blocks_per_sm},
    {"regsPerMultiprocessor", &Device::registers_per_sm},
    {"sharedMemPerMultiprocessor", &Device::shared_bytes_per_sm},
    {"sharedMemPerBlockOptin", &Device::max_shared_bytes_per_block},
    {"l2CacheSize", &Device::l2_bytes},
    {"clockRate", &Device::sm_clock_khz},
    {"memoryClockRate", &Device::memory_clock_khz},
};
constexpr std::pair<std::string_view, Maybe<uint64_t> Device::*> kDeviceSizes[] = {
    {"totalGlobalMem", &Device::memory_bytes},
    {"memoryBandwidth", &Device::memory_bytes_per_s},
};
constexpr std::pair<std::string_view, std::string Device::*> kDeviceTexts[] = {
    {"name", &Device::name}, {"uuid", &Device::uuid}, {"chip", &Device::chip}};

constexpr std::pair<std::string_view, std::string Recording::*> kRecordingTexts[] = {
    {"producer", &Recording::producer}, {"producer_version", &Recording::producer_version}, {"host", &Recording::host}};
constexpr std::pair<std::string_view, Maybe<uint32_t> Recording::*> kRecordingNumbers[] = {
    {"pid", &Recording::pid},
    {"parent_pid", &Recording::parent_pid},
    {"rank", &Recording::rank},
    {"world_size", &Recording::world_size},
};
constexpr std::pair<std::string_view, bool Coverage::*> kCoverage[] = {
    {"timeline", &Coverage::timeline},   {"kernels", &Coverage::kernels},     {"copies", &Coverage::copies},
    {"calls", &Coverage::calls},         {"ranges", &Coverage::ranges},       {"syncs", &Coverage::syncs},
    {"all_calls", &Coverage::all_calls}, {"overheads", &Coverage::overheads},
};
constexpr std::pair<std::string_view, decltype(Recording::tags) Recording::*> kRecordingPairs[] = {
    {"settings", &Recording::settings}, {"versions", &Recording::versions}, {"tags", &Recording::tags}};

template <class T>
void read_number(const JsonValue& value, Maybe<T>& into) {
  if (const Maybe<T> number = as_maybe<T>(parse_integer(value.text))) into = number;
}

std::optional<int64_t> read_time(std::string_view text) {
  const std::optional<int64_t> time_ns = parse_integer(text);
  return time_ns && plausible_times(*time_ns, 0) ? time_ns : std::nullopt;
}

Device read_device(const JsonValue& json, size_t position) {
  Device device{.recording = RecordingId(0)};
  device.ordinal = as_maybe<uint32_t>(parse_integer(json["id"].text)).value_or(static_cast<uint32_t>(position));
  // The first four are the names of early 2021.
  read_number(json["major"], device.compute_major);
  read_number(json["minor"], device.compute_minor);
  read_number(json["multi_processor_count"], device.sm_count);
  read_number(json["total_memory"], device.memory_bytes);
  for (const auto& [key, field] : kDeviceNumbers) read_number(json[key], device.*field);
  for (const auto& [key, field] : kDeviceSizes) read_number(json[key], device.*field);
  for (const auto& [key, field] : kDeviceTexts) device.*field = json[key].text;
  return device;
}

void write_device(JsonWriter& json, const Device& device, size_t id) {
  json.object([&] {
    json.field("id", id);
    json.field("ordinal", device.ordinal);
    json.field("recording", device.recording.index);
    for (const auto& [key, field] : kDeviceTexts) json.field(key, device.*field);
    for (const auto& [key, field] : kDeviceNumbers) json.field(key, (device.*field).optional());
    for (const auto& [key, field] : kDeviceSizes) json.field(key, (device.*field).optional());
  });
}

Recording read_recording(const JsonValue& json) {
  Recording recording;
  const std::string& uid = json["uid"].text;
  std::from_chars(uid.data(), uid.data() + uid.size(), recording.uid, 16);
  for (const auto& [key, field] : kRecordingTexts) recording.*field = json[key].text;
  for (const auto& [key, field] : kRecordingNumbers) read_number(json[key], recording.*field);
  for (const auto& [key, field] : kCoverage) recording.coverage.*field = json["coverage"][key].text == "1";
  for (const JsonValue& word : json["command"].items) recording.command.push_back(word.text);
  for (const auto& [key, field] : kRecordingPairs) {
    for (const JsonValue& item : json[key].items) (recording.*field).emplace_back(item.key, item.text);
  }
  if (json["role"].text == "launcher") recording.role = Recording::Role::launcher;
  recording.clock = {json["clock"].text, read_time(json["unix_offset_ns"].text),
                     read_time(json["clock_error_ns"].text)};
  recording.start_ns = read_time(json["start_ns"].text);
  recording.end_ns = read_time(json["end_ns"].text);
  if (const auto status = parse_integer(json["exit_status"].text))
    recording.exit_status = static_cast<int32_t>(*status);
  recording.ended = json["ended"].text == "1";
  return recording;
}

void write_recording(JsonWriter& json, const Recording& recording) {
  json.object([&] {
    json.field("uid", formatted("{:x}", recording.uid));
    for (const auto& [key, field] : kRecordingTexts) json.field(key, recording.*field);
    for (const auto& [key, field] : kRecordingNumbers) json.field(key, (recording.*field).optional());
    json.key("coverage").object([&] {
      for (const auto& [key, field] : kCoverage) json.field(key, recording.coverage.*field ? 1 : 0);
    });
    json.key("command").array([&] {
      for (const std::string& word : recording.command) json.value(word);
    });
    for (const auto& [key, field] : kRecordingPairs) {
      const auto& pairs = recording.*field;
      json.key(key).object([&] {
        for (const auto& [name, value] : pairs) json.field(name, value);
      });
    }
    json.field("role", to_string(recording.role));
    json.field("clock", recording.clock.name);
    json.field("unix_offset_ns", recording.clock.unix_offset_ns);
    json.field("clock_error_ns", recording.clock.error_ns);
    json.field("start_ns", recording.start_ns);
    json.field("end_ns", recording.end_ns);
    json.field("exit_status", recording.exit_status);
    json.field("ended", recording.ended ? 1 : 0);
  });
}

void read_own(const JsonValue& json, TraceHeader& header) {
  constexpr size_t kMaxRecordings = 100'000;
  if (json["recordings"].items.empty()) return;
  if (json["recordings"].items.size() > kMaxRecordings) {
    throw Error("it lists more than 100,000 recordings, the limit. Export fewer reports at a time");
  }
  header = {.recordings = {}, .base_ns = read_time(json["origin_ns"].text).value_or(0), .from_kerf = true};
  for (const JsonValue& recording : json["recordings"].items) header.recordings.push_back(read_recording(recording));
  const auto recording_of = [&header](const JsonValue& item) {
    const Maybe<uint32_t> index = as_maybe<uint32_t>(parse_integer(item["recording"].text));
    return RecordingId(*index < header.recordings.size() ? *index : 0);
  };
  for (const JsonValue& item : json["devices"].items) {
    Device& device = header.devices.emplace_back(read_device(item, 0));
    device.ordinal = as_maybe<uint32_t>(parse_integer(item["ordinal"].text)).value_or(0);
    device.recording = recording_of(item);
  }
  for (const JsonValue& item : json["diagnostics"].items) {
    Diagnostic diagnostic{Severity::note, item["code"].text, item["message"].text,
                          as_maybe<uint64_t>(parse_integer(item["count"].text)).value_or(0), recording_of(item)};
    for (const Severity severity : {Severity::warning, Severity::loss}) {
      if (item["severity"].text == to_string(severity)) diagnostic.severity = severity;
    }
    header.diagnostics.push_back(std::move(diagnostic));
  }
}

// Kineto puts its log in the trace, and says only there that it gave up recording.
void read_log(const JsonValue& lines, TraceHeader& header) {
  for (const JsonValue& line : lines.items) {
    const auto says = [&line](std::string_view words) { return line.text.find(words) != std::string::npos; };
    if (says("Exceeded max GPU buffer") || says("stopped by GPU profiler") || says("activity records dropped")) {
      header.diagnostics.push_back({Severity::loss, "dropped-records",
                                    "torch.profiler logged that it ran out of GPU buffers, so GPU work is missing; "
                                    "profile fewer steps",
                                    0, RecordingId(0)});
    }
  }
}

}  // namespace

void TraceHeader::read(const JsonValue& member) {
  if (from_kerf) return;
  const std::string& key = member.key;
  Recording& recording = recordings.front();
  if (key == kKerfMember) {
    read_own(member, *this);
  } else if (key == kBaseKey) {
    base_ns = read_time(member.text);
  } else if (key == "deviceProperties" || key == "computeProperties") {
    devices.clear();
    for (const JsonValue& item : member.items) devices.push_back(read_device(item, devices.size()));
  } else if (key == "distributedInfo") {
    read_number(member["rank"], recording.rank);
    read_number(member["world_size"], recording.world_size);
    if (const std::string& nccl = member["nccl_version"].text; !nccl.empty())
      recording.versions.emplace_back("nccl", nccl);
  } else if (key == "host_name") {
    recording.host = member.text;
  } else if (key == "cuda_driver_version" || key == "cuda_runtime_version") {
    if (const auto version = parse_integer(member.text); version > 0) {
      recording.versions.emplace_back(key == "cuda_driver_version" ? "cuda_driver" : "cuda_runtime",
                                      cuda_version_text(*version));
    }
  } else if (key == "with_stack" || key == "record_shapes" || key == "profile_memory") {
    recording.settings.emplace_back(key, member.text);
  } else if (key == "INFO" || key == "WARNING" || key == "ERROR") {
    read_log(member, *this);
  }
}

Device TraceHeader::device(uint32_t number) const {
  Device found{.recording = RecordingId(0)};
  if (from_kerf) {
    if (number < devices.size()) return devices[number];
  } else if (const auto listed = std::ranges::find(devices, number, &Device::ordinal); listed != devices.end()) {
    return *listed;
  } else if (!devices.empty() && std::ranges::count(devices, devices[0].name, &Device::name) == std::ssize(devices)) {
    // ROCm's events count the CPUs, and the GPUs that the process does not see. Which card it is stays unknown.
    found = devices[0];
    found.uuid.clear();
  }
  found.ordinal = number;
  return found;
}

std::optional<int64_t> find_base_ns(std::string_view tail) {
  const size_t key = tail.rfind(kBaseKey);
  if (key == std::string_view::npos) return std::nullopt;
  tail.remove_prefix(std::min(tail.find_first_not_of("\": \t\r\n", key + kBaseKey.size()), tail.size()));
  const size_t end = tail.find_first_not_of("0123456789");
  return end == std::string_view::npos ? std::nullopt : read_time(tail.substr(0, end));
}

std::string write_header(const Report& report, int64_t origin_ns) {
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    json.field("schemaVersion", 1);
    json.field("displayTimeUnit", "ns");
    json.key(kKerfMember).object([&] {
      json.field("origin_ns", origin_ns);
      json.key("recordings").array([&] {
        for (const Recording& recording : report.recordings) write_recording(json, recording);
      });
      json.key("devices").array([&] {
        for (const Device& device : report.devices) write_device(json, device, report.devices.id_of(device).index);
      });
      json.key("diagnostics").array([&] {
        for (const Diagnostic& diagnostic : report.diagnostics) {
          json.object([&] {
            json.field("severity", to_string(diagnostic.severity));
            json.field("code", diagnostic.code);
            json.field("message", diagnostic.message);
            json.field("count", diagnostic.count);
            json.field("recording", Maybe<uint32_t>(diagnostic.recording.index).optional());
          });
        }
      });
    });
  });
  return out.substr(1, out.find_last_not_of(" \n", out.rfind('}') - 1));
}

}  // namespace kerf::convert
