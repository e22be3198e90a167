// Adds up what a fault costs range by range, and decides where to report it and how severely.
//
// Costs are kept for the innermost range of each instance. They are then graded from the leaves of the range tree up:
// one that earns a warning stays where it is, and any other is added to its parent's. A sum is reported for the
// innermost range that still holds most of it, so a fault that is spread thinly over many ranges is found once, around
// them all.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analyze/rules/run/run_rule.h"

namespace kerf {

// Whether one part is so much of a saving, four fifths, that it stands for all of it.
inline bool is_nearly_all(int64_t part_ns, int64_t saving_ns) { return part_ns / 4 >= saving_ns / 5; }

// A cost, and the innermost range that holds nearly all of it.
struct LocatedCost {
  const ProcessFacts* process = nullptr;
  RangeId range;
  Cost cost;
  Severity severity = Severity::note;
  std::vector<RangeId> ranges;  // the innermost ones of its instances, in order

  // Passes the tasks in those ranges that `also` passes.
  TaskTest covers(TaskTest also) const;
};

class RangeCosts {
 public:
  // Whether a cost deserves a finding, and which kind.
  using Grade = std::function<std::optional<Severity>(const LocatedCost&)>;

  explicit RangeCosts(const RunFacts& facts) : facts_(facts) {}

  // One instance, or several of one phase, at `cost.when`. Those before the steady steps do not count.
  void add(const ProcessFacts& process, RangeId range, Cost cost);

  // A range whose cost earns a warning gets one. Other costs pass to the range around them, and what is left at the top
  // may earn a warning or a note.
  std::vector<LocatedCost> by_range(const Grade& grade) const { return locate(grade, true); }
  // At most one for each process.
  std::vector<LocatedCost> by_process(const Grade& grade) const { return locate(grade, false); }

 private:
  using Key = std::pair<uint32_t, uint32_t>;  // the recording, and the range's position plus one

  std::vector<LocatedCost> locate(const Grade& grade, bool split) const;

  const RunFacts& facts_;
  std::map<Key, Cost> costs_;
  std::pair<const Key, Cost>* last_ = nullptr;
};

// The saving as a share of the host time of its range; 0 outside ranges.
double share_of_range(const RunFacts& facts, const LocatedCost& located);

// The usual grade, by the share of the run and of its range. What is all set-up gets no note.
std::optional<Severity> grade_by_share(const RunFacts& facts, const LocatedCost& located);

// With all but the rule, message, remedy and evidence.
ProcessFinding make_finding(const RunFacts& facts, const LocatedCost& located);

}  // namespace kerf
