// The stacks that a process has been seen in, each kept once, and their way into the report.
#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "capture/stacks/stack_reader.h"

namespace kerf::capture {

struct NamedFrame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  FrameKind kind = FrameKind::python;
  bool quoted = false;  // the file is source code, as it was when it was compiled

  auto operator<=>(const NamedFrame&) const = default;
};

constexpr const char* kOuterFrames = "(outer frames left out)";

class StackTree {
 public:
  static constexpr size_t kMaxFrames = size_t{1} << 18;

  // Source files that change after this are not quoted: they may not be what runs.
  explicit StackTree(bool with_source) : with_source_(with_source) {}

  // From any thread. `hash` stands for frames that have not been named yet. find() gives 0 once the tree is full.
  std::optional<StackId> find(uint64_t hash);
  StackId add(uint64_t hash, std::vector<NamedFrame> innermost_first);

  // On the recorder's thread.
  FrameId frame_in(Part& part, StackId stack);
  void report_refusals(Part& part);

 private:
  struct Node {
    StackId caller = 0;
    const NamedFrame* name = nullptr;
  };
  struct Written {
    uint64_t part = 0;
    FrameId frame;
    std::optional<std::string> text;
  };

  StackId child(StackId caller, NamedFrame name);
  StackId remember(uint64_t hash, StackId stack);
  std::string source_line(const NamedFrame& frame);

  bool with_source_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::atomic<uint64_t> refused_ = 0;
  // Of by_hash_, so that a launch takes no lock and one cache miss. A hash's low bits choose the slot, in which its
  // stack takes their place.
  std::atomic<uint64_t> recent_[4096] = {};

  std::mutex mutex_;  // never held while a file is read
  std::map<std::pair<StackId, NamedFrame>, StackId> ids_;
  std::deque<Node> nodes_{1};
  std::unordered_map<uint64_t, StackId> by_hash_;

  // The rest belongs to the recorder's thread.
  std::vector<Written> written_;
  std::map<std::string, std::string> sources_;
};

}  // namespace kerf::capture
