// Turns a trace event's name and arguments into a site, with its device, stream or thread.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "format/convert/chrome/category.h"
#include "format/convert/chrome/header.h"
#include "format/convert/import/decimal.h"
#include "format/convert/import/importer.h"

namespace kerf::convert {

struct EventArgs {
  std::span<const TraceArg> all;

  std::string_view text(Arg key) const {
    for (const TraceArg& arg : all) {
      if (arg.key == key) return arg.value;
    }
    return {};
  }
  template <class T = uint32_t>
  Maybe<T> number(Arg key) const {
    const std::string_view value = text(key);
    return value.empty() ? Maybe<T>() : as_maybe<T>(parse_integer(value));
  }
};

// Of a thread or stream. A label without a number gets one of its own.
uint64_t track_number(std::string_view label);

template <class Enum>
Enum parse_enum(std::string_view text, std::initializer_list<Enum> values, Enum fallback) {
  if (text.empty()) return fallback;
  const auto found = std::ranges::find_if(values, [text](Enum value) { return to_string(value) == text; });
  return found == values.end() ? fallback : *found;
}

class TraceSites {
 public:
  struct Input {
    const TraceEvent& event;
    EventArgs args;
    ImportedRecording& recording;
  };

  TraceSites(ReportBuilder& builder, const TraceHeader& header, const std::vector<ImportedRecording>& recordings)
      : builder_(builder), header_(header), recordings_(recordings) {}

  KernelSite kernel(const Input& in);
  CopySite copy(const Input& in);
  SyncSite sync(const Input& in);
  RangeSite range(Category category, const Input& in);
  StreamId stream(const Input& in);
  ThreadId thread(const Input& in);

  // The header's members may follow the events.
  void describe_devices_again();

 private:
  void add_collective(EventArgs args, KernelSite& site);
  DeviceId device(const Input& in, uint32_t number);
  DeviceId describe_device(RecordingId owner, uint32_t number);
  DeviceId device_of(const Input& in);

  ReportBuilder& builder_;
  const TraceHeader& header_;
  const std::vector<ImportedRecording>& recordings_;
  std::map<std::pair<RecordingId, uint32_t>, DeviceId> devices_;
  std::string last_tid_;
  ThreadId last_thread_;
};

}  // namespace kerf::convert
