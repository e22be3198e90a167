// The piece of this process's recording that is being filled. Each is written and dropped, which bounds the memory, so
// no id outlives its part. Only the recorder's thread touches one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>

#include "capture/cupti/cupti.h"
#include "format/model/builder.h"

namespace kerf::capture {

// What is known of the process's devices, streams and threads, from part to part.
struct Places {
  struct StreamPlace {
    uint32_t ordinal = 0;
    uint32_t context = 0;
  };

  const Cupti* cupti = nullptr;
  std::map<uint32_t, Device> devices;                      // by ordinal
  std::unordered_map<uint32_t, uint32_t> context_devices;  // ordinals by context id
  std::unordered_map<uint32_t, StreamPlace> streams;       // by stream id, which is unique in a process
  std::unordered_map<uint32_t, std::string> stream_names;
  std::unordered_map<uint32_t, std::string> thread_names;  // those that the program gave
  uint64_t parts = 0;
};

class Part {
 public:
  Part(const Recording& recording, Places& places);

  ReportBuilder& builder() { return builder_; }
  RecordingId recording() const { return recording_; }
  Places& places() { return places_; }
  uint64_t serial() const { return serial_; }  // no other part has it, and it is never 0

  // From the numbers that CUPTI and the system give.
  DeviceId device(uint32_t ordinal);
  StreamId stream(uint32_t ordinal, uint32_t context, uint32_t number);
  StreamId stream(uint32_t context, uint32_t number);  // none in a context whose device is not known
  ThreadId thread(uint32_t number);

  // These also name what earlier parts held.
  void name_stream(uint32_t number, const std::string& name);
  void name_thread(uint32_t number, const std::string& name);

  void add_unrecorded(int64_t start_ns, int64_t end_ns);
  void diagnose(Severity severity, std::string code, std::string message, uint64_t count = 0);

  // Whether there is anything to write.
  bool has_content() const;

 private:
  ReportBuilder builder_;
  RecordingId recording_;
  Places& places_;
  uint64_t serial_ = ++places_.parts;
  std::unordered_map<uint32_t, DeviceId> devices_;
  std::unordered_map<uint32_t, StreamId> streams_;
  std::unordered_map<uint32_t, ThreadId> threads_;
};

}  // namespace kerf::capture
