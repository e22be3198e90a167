// Turns CUPTI's activity records into events.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "capture/cupti/activities.h"
#include "capture/session/buffers.h"
#include "capture/session/graph_ranges.h"
#include "capture/session/part.h"
#include "capture/session/pause_log.h"

namespace kerf::capture {

// Sees each kernel before it is added, on the recorder's thread, and may change its site; false drops it. A launch that
// is still under way is shown more than once, as Timing::unfinished. `record` is valid only during the call.
using KernelHook = std::function<bool(const CUpti_ActivityKernel9& record, KernelSite& site, Part& part)>;

// Likewise sees each call, and may change its site.
using CallHook = std::function<void(uint32_t correlation, CallSite& site, Part& part)>;
// True drops a call and all that it caused, such as one that a collector made itself. It runs on the recorder's thread.
using RecordFilter = std::function<bool(uint32_t correlation)>;
bool is_hidden(const std::vector<RecordFilter>& filters, uint32_t correlation);

// What outlasts a part.
struct DecoderState {
  const Activities& activities;
  GraphRanges& graph_ranges;
  const std::vector<KernelHook>& kernel_hooks;
  const std::vector<CallHook>& call_hooks;
  const std::vector<RecordFilter>& filters;
  const PauseLog& pauses;
  int64_t clock_offset_ns = 0;  // taken off each of CUPTI's times
  int64_t start_ns = 0;         // no true timestamp is earlier
  uint32_t own_thread = 0;      // Kerf's, whose calls are left out

  std::unordered_map<std::string, std::string> demangled;
  std::unordered_map<uint32_t, int64_t> stream_ends_ns;
  std::unordered_set<uint32_t> calling_threads;
  uint64_t kernels = 0;
  uint64_t without_timestamps = 0;  // pieces of work that CUPTI finished with, but did not time
  uint64_t launch_calls = 0;        // that succeeded
  uint32_t fault = 0;               // the first error that a call returned which ends its context
};

// Fills one part.
class Decoder {
 public:
  // A `provisional` part holds work that will be shown again.
  Decoder(DecoderState& state, Part& part, bool provisional = false)
      : state_(state), part_(part), provisional_(provisional) {}

  // `records` are among `all`. Work with no timestamps becomes `without_time`: untimed or unfinished.
  void add(const Records& records, const Records& all, Timing without_time);
  // add() does this for its own buffer.
  void look_for_a_fault(const Records& all);

 private:
  struct Placed {
    Timing timing;
    int64_t start_ns;
    int64_t duration_ns;
  };

  void add(const CUpti_Activity& record);
  void add_record(const CUpti_ActivityKernel9& record);
  template <class Record>
  void add_copy(const Record& record);
  void add_record(const CUpti_ActivityMemset4& record);
  void add_record(const CUpti_ActivityAPI& record);
  void add_record(const CUpti_ActivityGraphTrace& record);
  void add_record(const CUpti_ActivityOverhead& record);
  void add_record(const CUpti_ActivityJit& record);
  void add_record(const CUpti_ActivityMemory3& record);
  void add_record(const CUpti_ActivityUnifiedMemoryCounter2& record);

  int64_t time_ns(uint64_t timestamp) const { return static_cast<int64_t>(timestamp) - state_.clock_offset_ns; }
  bool is_sane(uint64_t start, uint64_t end);
  template <class Record>
  Placed place(const Record& record);
  int64_t launch_time_ns(uint32_t correlation);
  StringId kernel_name(const char* symbol);

  DecoderState& state_;
  Part& part_;
  bool provisional_;
  std::unordered_map<const char*, StringId> kernel_names_;
  std::unordered_map<uint64_t, StringId> node_ranges_;

  // Of the buffer at hand.
  const Records* all_ = nullptr;
  Timing without_time_ = Timing::untimed;
  int64_t now_ns_ = 0;
  std::unordered_map<uint32_t, int64_t> call_times_ns_;
};

}  // namespace kerf::capture
