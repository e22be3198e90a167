#include "capture/counters/plan/pass_schedule.h"

#include <algorithm>
#include <utility>

namespace kerf::capture {
namespace {

// How often a kernel is turned away before the pass changes anyway, so that a rare kernel cannot hold up the rest.
constexpr uint32_t kPatience = 32;
constexpr size_t kPlacesRemembered = 256;

}  // namespace

size_t PassSchedule::add(uint64_t time, uint64_t place) {
  kernels_.push_back({.first_place = place,
                      .place = place,
                      .last_time = time,
                      .last_time_anywhere = time,
                      .has = std::vector<bool>(passes_)});
  return kernels_.size() - 1;
}

std::optional<PassSchedule::Step> PassSchedule::offer(size_t index, uint64_t time, uint64_t place) {
  Progress& kernel = kernels_[index];
  if (kernel.closed || !settle_place(index, time, place)) return std::nullopt;
  kernel.longest_gap = std::max(kernel.longest_gap, time - std::exchange(kernel.last_time, time));
  longest_gap_ = std::max(longest_gap_, kernel.longest_gap);
  if (!under_way_.contains(index) && !make_room(time)) return std::nullopt;
  under_way_.insert(index);
  if (opening_ && !kernel.has[*opening_]) return Step{*opening_, std::exchange(forgotten_, {})};
  if (kernel.has[current_]) {
    if (pass_is_awaited(time) && ++kernel.turned_away < kPatience) return std::nullopt;
    current_ = most_wanted_pass(kernel, time);
    for (const size_t other : under_way_) kernels_[other].turned_away = 0;
  }
  return Step{current_, std::exchange(forgotten_, {})};
}

// Whether `place` is where the kernel's passes are taken, after moving there if there is cause to.
bool PassSchedule::settle_place(size_t index, uint64_t time, uint64_t place) {
  Progress& kernel = kernels_[index];
  const uint64_t previous = std::exchange(kernel.last_time_anywhere, time);
  if (place == kernel.place) return true;
  if (place != kernel.first_place) {
    if (kernel.other_places.size() == kPlacesRemembered) kernel.other_places.clear();
    const bool recurs = !kernel.other_places.insert(place).second;
    const bool abandoned = kernel.longest_gap == 0 || time - kernel.last_time > 64 * longest_gap_;
    if (!recurs || !abandoned) return false;
    kernel.last_time = previous;
  }
  kernel.place = place;
  forget(index);
  return true;
}

bool PassSchedule::make_room(uint64_t time) {
  if (under_way_.size() < capacity_) return true;
  const size_t stalest = *std::ranges::min_element(under_way_, {}, [this](size_t i) { return kernels_[i].last_time; });
  if (time - kernels_[stalest].last_time <= 2 * longest_gap_) return false;
  forget(stalest);
  under_way_.erase(stalest);
  return true;
}

void PassSchedule::forget(size_t index) {
  Progress& kernel = kernels_[index];
  if (kernel.taken > 0) forgotten_.push_back(index);
  kernel.has.assign(passes_, false);
  kernel.taken = 0;
}

uint32_t PassSchedule::most_wanted_pass(const Progress& kernel, uint64_t time) const {
  uint32_t best = 0;
  ptrdiff_t best_takers = -1;
  for (uint32_t step = 1; step <= passes_; ++step) {
    const uint32_t pass = (current_ + step) % passes_;
    if (kernel.has[pass]) continue;
    const ptrdiff_t takers = std::ranges::count_if(
        under_way_, [&](size_t i) { return !kernels_[i].has[pass] && time <= kernels_[i].due_by(); });
    if (takers > best_takers) {
      best = pass;
      best_takers = takers;
    }
  }
  return best;
}

void PassSchedule::taken(size_t index, uint32_t pass) {
  kernels_[index].has[pass] = true;
  ++kernels_[index].taken;
  if (complete(index)) return give_up(index);
  update_awaited();
}

void PassSchedule::give_up(size_t index) {
  kernels_[index].closed = true;
  kernels_[index].other_places.clear();
  under_way_.erase(index);
  update_awaited();
}

void PassSchedule::update_awaited() {
  awaited_until_ = 0;
  for (const size_t i : under_way_) {
    if (!kernels_[i].has[current_]) awaited_until_ = std::max(awaited_until_, kernels_[i].due_by());
  }
}

}  // namespace kerf::capture
