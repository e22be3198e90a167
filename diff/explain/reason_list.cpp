#include "diff/explain/reason_list.h"

#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr double kSmallestMove = 1.1;
// A cost that vanishes counts as having fallen this many times.
constexpr double kLargestMove = 64;
constexpr size_t kMostCausesAndSymptoms = 4;

}  // namespace

double ReasonList::strength(Figure base_cost, Figure new_cost) const {
  if (!base_cost || !new_cost || direction_ == 0) return 0;
  const double high = direction_ > 0 ? *new_cost : *base_cost;
  const double low = direction_ > 0 ? *base_cost : *new_cost;
  if (!(high > kSmallestMove * low) || high <= 0) return 0;
  return std::log(high / std::max(low, high / kLargestMove));
}

void ReasonList::add(Rank rank, double strength, const char* code, std::string text) {
  if (strength > 0 || (rank != Rank::cause && rank != Rank::symptom))
    reasons_.push_back({rank, strength, {code, std::move(text), rank == Rank::fact}});
}

std::vector<ChangeReason> ReasonList::ranked() {
  std::ranges::stable_sort(reasons_, {}, [](const RankedReason& one) { return std::pair(one.rank, -one.strength); });
  std::vector<ChangeReason> reasons;
  for (RankedReason& one : reasons_) {
    if (one.rank != Rank::symptom || reasons.size() < kMostCausesAndSymptoms) reasons.push_back(std::move(one.reason));
  }
  return reasons;
}

std::string moved(std::string_view label, double base, double next, std::string (*format)(double)) {
  return formatted("{} {} → {}", label, format(base), format(next));
}

}  // namespace kerf
