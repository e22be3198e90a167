// Adds up what a fault costs range by range, and decides where to report it and how loudly.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analyze/rules/run/run_rule.h"

namespace kerf {

struct Cost {
  uint64_t count = 0;
  int64_t time_ns = 0;  // spent on the things counted
  int64_t saving_ns = 0;
  double amount = 0;  // whatever else the rule adds up, such as bytes
  TimeSpan when;      // of the instance with the largest saving, like `example`
  uint32_t example = 0;
  int64_t example_saving_ns = -1;
  double share = 0;           // for the saving: of the steady run, or of the whole for what comes before or after
  uint64_t set_up_count = 0;  // those in no range that come before or after all steps, or all kernels

  void add(const Cost& other);
};

// A cost, and the innermost range that holds four fifths of it.
struct Charge {
  const ProcessFacts* process = nullptr;
  RangeId range;
  Cost cost;
  Severity severity = Severity::note;
};

class Ledger {
 public:
  // Whether a charge deserves a finding, and which kind.
  using Grade = std::function<std::optional<Severity>(const Charge&)>;

  explicit Ledger(const RunFacts& facts) : facts_(facts) {}

  // One instance, at `cost.when`. Those in warm-up steps do not count.
  void add(const ProcessFacts& process, RangeId range, Cost cost);

  // A range whose cost earns a warning gets one. Other costs pass to the range around them, and what is left at the top
  // may earn a warning or a note.
  std::vector<Charge> by_range(const Grade& grade) const { return settle(grade, true); }
  // At most one for each process.
  std::vector<Charge> by_process(const Grade& grade) const { return settle(grade, false); }

 private:
  using Key = std::pair<uint32_t, uint32_t>;  // the recording, and the range's position plus one

  std::vector<Charge> settle(const Grade& grade, bool split) const;

  const RunFacts& facts_;
  std::map<Key, Cost> costs_;
  std::pair<const Key, Cost>* last_ = nullptr;
};

// The saving as a share of the host time of the charge's range; 0 outside ranges.
double share_of_range(const RunFacts& facts, const Charge& charge);

// The usual grade: a warning from 5% of the run, or from 1% if that is a quarter of its range; a note from 1%,
// unless it is all set-up.
std::optional<Severity> grade_by_share(const RunFacts& facts, const Charge& charge);

// With all but the message, remedy and evidence.
ProcessFinding make_finding(const RunFacts& facts, const char* rule, const Charge& charge);

}  // namespace kerf
