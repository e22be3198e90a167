// Decides when --set live samples. Reading a burst takes some fifty times as long as the burst, so most of a run goes
// unsampled. A burst is therefore asked for by a launch: of a kernel or graph that recurs and has hardly been sampled,
// or else of any, at pauses that grow with the run. A short program could end before the sampler is free again, so a
// launch that has recurred for a while and was never sampled waits for it, within a budget for the whole run.
//
// A fine burst cannot hold a long kernel. One that seems to have met such a kernel is followed by a few coarse ones.
// Each change between the two takes as long as three bursts, so they become rarer too, and give way to a waiting
// launch.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

namespace kerf::capture {

enum class Grain { fine, coarse };

// From the SMs' activity in a fine burst, which dips between any two kernels of a stream.
bool has_long_work(std::span<const double> sm_active);

class BurstSchedule {
 public:
  enum class Need { none, soon, now };

  // `kind` stands for a kernel or a graph. `sampling` is for a fine burst.
  Need on_launch(uint64_t kind, bool sampling, int64_t now_ns);
  Grain on_burst(int64_t now_ns);
  void on_long_work();
  void on_wait(int64_t waited_ns) { waited_ns_ += waited_ns; }

  uint32_t bursts() const { return bursts_; }  // fine ones
  bool owes_coarse_burst() const { return coarse_owed_ > 0; }

 private:
  struct Counts {
    uint32_t launches = 0;
    uint32_t sampled = 0;
  };

  std::unordered_map<uint64_t, Counts> kinds_;
  uint32_t bursts_ = 0;
  uint32_t extra_bursts_ = 0;
  uint32_t coarse_owed_ = 0;
  uint32_t next_coarse_ = 0;  // in fine bursts
  bool is_awaited_ = false;
  int64_t first_ns_ = 0;
  int64_t next_ns_ = 0;
  int64_t waited_ns_ = 0;
};

}  // namespace kerf::capture
