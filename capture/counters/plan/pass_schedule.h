// Spreads the passes of many kernels over a program's own repeated launches, with no knowledge of its loops.
//
// The GPU counts one pass at a time, and changing the pass costs as much as twenty measurements. So a pass is kept
// while any kernel that lacks it is due to come round again, going by the gaps between its launches so far. In a steady
// loop that gives one pass an iteration.
//
// Alike launches may still do different work, as one matrix product does for several shapes. A kernel's passes are
// therefore all taken at one place in the program, known by the launches just before it: that of its first launch, or,
// as long as that does not recur, the first other place that does.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace kerf::capture {

class PassSchedule {
 public:
  struct Step {
    uint32_t pass = 0;
    std::vector<size_t> forgotten;  // kernels whose passes so far are void; this one may be among them
  };

  // At most `capacity` kernels are under way at once, which bounds the memory that their passes take.
  // Each takes the `opening` pass, if there is one, before any other.
  PassSchedule(uint32_t passes, size_t capacity, std::optional<uint32_t> opening = {})
      : passes_(passes), capacity_(capacity), opening_(opening), current_(opening.value_or(0)) {}

  // Times count launches. This is a kernel's first, which takes no pass. Returns its number.
  size_t add(uint64_t time, uint64_t place);
  // The pass to take on this later launch, if any. Call taken() once it is.
  std::optional<Step> offer(size_t kernel, uint64_t time, uint64_t place);
  void taken(size_t kernel, uint32_t pass);
  void give_up(size_t kernel);

  uint32_t passes_taken(size_t kernel) const { return kernels_[kernel].taken; }
  bool complete(size_t kernel) const { return passes_taken(kernel) == passes_; }
  bool idle() const { return under_way_.empty(); }
  // Whether any kernel is expected that lacks the current pass.
  bool pass_is_awaited(uint64_t time) const { return time <= awaited_until_; }

 private:
  struct Progress {
    uint64_t first_place = 0;
    uint64_t place = 0;
    std::set<uint64_t> other_places;
    uint64_t last_time = 0;    // at `place`
    uint64_t longest_gap = 0;  // 0 until it recurs
    uint64_t last_time_anywhere = 0;
    std::vector<bool> has;
    uint32_t taken = 0;
    uint32_t turned_away = 0;
    bool closed = false;

    uint64_t due_by() const { return longest_gap == 0 ? 0 : last_time + longest_gap + longest_gap / 2; }
  };

  bool settle_place(size_t kernel, uint64_t time, uint64_t place);
  bool make_room(uint64_t time);
  void forget(size_t kernel);
  uint32_t most_wanted_pass(const Progress& kernel, uint64_t time) const;
  void update_awaited();

  uint32_t passes_;
  size_t capacity_;
  std::optional<uint32_t> opening_;
  std::vector<Progress> kernels_;
  std::set<size_t> under_way_;
  std::vector<size_t> forgotten_;
  uint32_t current_;
  uint64_t awaited_until_ = 0;
  uint64_t longest_gap_ = 0;
};

}  // namespace kerf::capture
