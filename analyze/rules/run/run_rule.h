// What a rule about the whole run reads and returns. A new rule is a file here and a line in KERF_RUN_RULES.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/model/edits.h"
#include "analyze/rules/finding.h"
#include "analyze/rules/run/run_facts.h"
#include "analyze/rules/savings.h"

namespace kerf {

// A saving below this is not worth anyone's time, however short the run.
constexpr int64_t kLeastSavingNs = 500'000;
// A cost of this share of the run is reported even where it looks like a normal part of a program.
constexpr double kDominantShare = 0.25;

struct ProcessFinding {
  RecordingId process;  // none for one about the whole job
  Finding finding;      // with the rule's own figure as its saving
  Edit fix;             // for the model, which has the last word on that: see savings.h. Empty where it cannot say
  double warning_share = kWarningShare;
  bool is_rare = false;  // a sample of the run may miss it
};

struct RunRule {
  // What a report must hold, besides a timeline, before the rule's silence means anything.
  enum Need : unsigned {
    calls = 1,
    copies = 2,
    memory_kinds = 4,
    all_work = 8,
    collectives = 16,
    ranks = 32,
    model = 64
  };

  std::string_view id;
  unsigned needs = 0;
  // Appends to `findings`, and may leave to earlier rules what they explained. The caller fills in Finding::rule.
  void (*find)(const RunFacts& facts, std::vector<ProcessFinding>& findings) = nullptr;
};

// In the order in which they run.
#define KERF_RUN_RULES(RULE)  \
  RULE(kPageableTransfer)     \
  RULE(kSmallTransfers)       \
  RULE(kExcessiveSync)        \
  RULE(kAllocationInLoop)     \
  RULE(kMemoryPoolRelease)    \
  RULE(kLaunchBound)          \
  RULE(kInputBound)           \
  RULE(kRecompilation)        \
  RULE(kIdleGap)              \
  RULE(kNoTensorCores)        \
  RULE(kLayoutConversion)     \
  RULE(kUnfusedOptimizer)     \
  RULE(kUnfusedAttention)     \
  RULE(kFusableElementwise)   \
  RULE(kExposedCommunication) \
  RULE(kRankImbalance)

#define KERF_DECLARE_RULE(name) extern const RunRule name;
KERF_RUN_RULES(KERF_DECLARE_RULE)
#undef KERF_DECLARE_RULE

std::span<const RunRule* const> run_rules();

// Processes run side by side, so what several show in one range is reported once, for the one that it costs most.
std::vector<Finding> run_findings(const RunFacts& facts, Models& models);

// The kind of the process's step at that time, or else its first kind. Null without steps.
const Steps* steps_at(const RunFacts& facts, RecordingId process, int64_t time_ns);

// A note for a run whose GPU mostly idles, unless `findings` say why. `gaps` are the longest of the steady run.
constexpr std::string_view kMostlyIdleRule = "mostly-idle";
std::optional<Finding> explain_idle_run(const RunFacts& facts, const std::vector<Finding>& findings,
                                        const std::vector<IdleGap>& gaps);

// For messages. hint() gives a sentence such as " In PyTorch, ...", for the framework whose kernels the report has.
std::string hint(const RunFacts& facts, std::string_view for_pytorch, std::string_view for_jax = {});
std::string time_text(int64_t duration_ns);
std::string run_name(const RunFacts& facts, const ProcessFacts& process);  // what a share is of
inline double fraction(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace kerf
