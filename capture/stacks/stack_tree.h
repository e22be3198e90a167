// The stacks that a process has been seen in, each kept once, and their way into the report.
#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <unordered_map>

#include "capture/session/part.h"
#include "capture/stacks/python_frames.h"

namespace kerf::capture {

using StackId = uint32_t;  // 0 is none

class StackTree {
 public:
  static constexpr size_t kMaxFrames = size_t{1} << 18;

  // Source files that change after this are not quoted: they may not be what runs.
  explicit StackTree(bool with_source) : with_source_(with_source) {}

  // From any thread. `frames` has the innermost first. None if they cannot be named, or the tree is full.
  StackId intern(std::span<const RawFrame> frames, PythonFrames& reader);
  uint64_t take_refused() { return refused_.exchange(0); }

  // On the recorder's thread.
  FrameId frame_in(Part& part, StackId stack);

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
  std::string source_line(const NamedFrame& frame);

  bool with_source_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::atomic<uint64_t> refused_ = 0;

  std::mutex mutex_;  // never held while a file is read
  std::map<std::pair<StackId, NamedFrame>, StackId> ids_;
  std::deque<Node> nodes_{1};
  std::unordered_map<uint64_t, StackId> by_hash_;

  // The rest belongs to the recorder's thread.
  std::vector<Written> written_;
  std::map<std::string, std::string> sources_;
};

}  // namespace kerf::capture
