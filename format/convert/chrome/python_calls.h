// torch.profiler's with_stack=True records every call of a Python function as an event. Calls nest, so each thread's
// are flattened into spans that have one stack each. They may come in any order, and are held until the trace ends, at
// 24 bytes each.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "format/convert/import/importer.h"

namespace kerf::convert {

class PythonCalls {
 public:
  explicit PythonCalls(ReportBuilder& builder) : builder_(builder) {}

  // `name` is such as "train.py(12): step", "nn.Module: Linear_3" or "<built-in function len>".
  void add(RecordingId recording, uint64_t thread, std::string_view name, TimeSpan span);
  // Adds the spans of the recording's threads that have other events, as far as they lie in `extent`.
  void finish(ImportedRecording& recording, TimeSpan extent);

 private:
  struct Call {
    TimeSpan span;
    uint32_t frame = 0;  // in frames_
  };

  Frame parse(std::string_view name);
  void flatten(std::vector<Call> calls, ThreadId thread, TimeSpan extent, ImportedRecording& recording);

  ReportBuilder& builder_;
  std::vector<Frame> frames_;  // without their callers
  HashIndex frame_index_;
  std::map<std::pair<RecordingId, uint64_t>, std::vector<Call>> by_thread_;
};

}  // namespace kerf::convert
