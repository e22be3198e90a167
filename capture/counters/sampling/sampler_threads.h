// A thread for each GPU that the program has made a context on.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "capture/session/session.h"

namespace kerf::capture {

// One in a process, and never destroyed.
class SamplerThreads {
 public:
  // `sample` calls ready() when it has read its first samples, and returns soon after is_ending(). What it throws
  // becomes a warning with this code, which begins with `lack`.
  SamplerThreads(Session& session, std::string code, std::string lack,
                 std::function<void(SamplerThreads&, uint32_t device)> sample);

  void ready();
  bool is_ending() const { return ending_; }

 private:
  void on_context(CUcontext context);
  void hold_while_starting();
  void run(uint32_t device);
  void finish();

  Session& session_;
  std::string code_;
  std::string lack_;
  std::function<void(SamplerThreads&, uint32_t)> sample_;
  std::mutex mutex_;
  std::set<uint32_t> devices_;
  std::atomic<int> running_ = 0;
  std::atomic<int> starting_ = 0;
  std::atomic<bool> ending_ = false;
};

}  // namespace kerf::capture
