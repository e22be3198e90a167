// PyTorch's RecordFunction observers, reached through the symbols of the libtorch that the process has loaded.
//
// Its Python profilers would have to be started from the program's own thread, at whatever point that is in, and
// exclude each other. An observer is global, needs no GIL, and leaves the program's profiler state alone. The price is
// that two structs are declared here, which is why only releases that are known to have them are accepted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kerf::capture {

struct TorchRecord;  // at::RecordFunction

// JSON arrays, as in RangeSite.
struct OperatorInputs {
  std::string shapes;
  std::string types;
  std::string values;
};

class Torch {
 public:
  using Observer = void (*)(const TorchRecord&);

  // Throws Error, with the reason, where the process has no PyTorch that can be observed.
  Torch();

  // Of operators and autograd nodes. An operator that has begun still ends after stop().
  void start(Observer begins, Observer ends);
  void stop();

  // These three are for `begins`.
  const char* name(const TorchRecord& record) const { return name_(record); }
  static int64_t sequence_number(const TorchRecord& record);  // negative for none
  // PyTorch throws for a tensor without plain sizes, such as a nested one. Its exceptions must pass through Kerf's
  // frames untouched, since they belong to another copy of the C++ runtime: call this with no object to destroy.
  std::vector<std::vector<int64_t>> sizes(const TorchRecord& record) const { return sizes_(record, false); }
  OperatorInputs inputs(const TorchRecord& record, const std::vector<std::vector<int64_t>>& sizes) const;

 private:
  struct Callback;
  struct Value;

  uint64_t (*add_)(Callback) = nullptr;
  void (*remove_)(uint64_t) = nullptr;
  const char* (*name_)(const TorchRecord&) = nullptr;
  std::vector<std::vector<int64_t>> (*sizes_)(const TorchRecord&, bool) = nullptr;
  std::vector<std::string> (*types_)(const TorchRecord&) = nullptr;
  std::string (*spell_)(const Value&, bool) = nullptr;
  uint64_t handle_ = 0;
};

}  // namespace kerf::capture
