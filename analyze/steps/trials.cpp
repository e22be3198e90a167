#include "analyze/steps/trials.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace kerf {
namespace {

constexpr size_t kMostOtherTokens = 2;
constexpr uint32_t kMostSymbols = 100'000;  // Triton's defaults give a few thousand
constexpr size_t kLeastTrials = 2;

std::optional<Iteration> trial_in(const LargeVector<Symbol>& symbols, Iteration room, const TrialClues& clues) {
  std::set<uint32_t> tokens;
  std::optional<Iteration> trial;
  bool awaits_times = false;
  for (uint32_t i = room.first + 1; i < room.end && tokens.size() <= kMostOtherTokens; ++i) {
    const Symbol& symbol = symbols[i];
    if (symbol.token == kWaitToken) {
      if (std::exchange(awaits_times, false)) trial = {room.first, i + 1};
    } else if (symbol.token != symbols[room.first].token) {
      tokens.insert(symbol.token);
    } else if (i + 1 < room.end && clues.has_event_record(symbols[i - 1].call, symbol.call) &&
               clues.has_event_record(symbol.call, symbols[i + 1].call)) {
      awaits_times = true;
    } else if (trial) {
      break;
    }
  }
  return trial;
}

// By kernel, the positions of its variants' first launches.
std::map<uint32_t, std::vector<uint32_t>> first_launches(const LargeVector<Symbol>& symbols, const TrialClues& clues) {
  std::map<uint32_t, std::vector<uint32_t>> firsts;
  for (const uint32_t call : clues.first_calls) {
    const Symbol* symbol = std::ranges::lower_bound(symbols, call, {}, &Symbol::call);
    if (symbol != symbols.end() && symbol->call == call)
      firsts[clues.kernel_of(symbol->token)].push_back(static_cast<uint32_t>(symbol - symbols.begin()));
  }
  return firsts;
}

}  // namespace

std::vector<Iteration> find_trials(const LargeVector<Symbol>& symbols, const TrialClues& clues) {
  const auto size = static_cast<uint32_t>(symbols.size());
  std::map<uint32_t, std::vector<Iteration>> by_kernel;
  for (const auto& [kernel, firsts] : first_launches(symbols, clues)) {
    std::vector<Iteration> trials;
    for (size_t i = 0; i < firsts.size() && firsts.size() >= kLeastTrials; ++i) {
      const uint32_t length = std::min((i + 1 < firsts.size() ? firsts[i + 1] : size) - firsts[i], kMostSymbols);
      if (const auto trial = trial_in(symbols, {firsts[i], firsts[i] + length}, clues)) trials.push_back(*trial);
    }
    if (trials.size() >= kLeastTrials) by_kernel[kernel] = std::move(trials);
  }
  std::vector<Iteration> found;
  for (uint32_t i = size; i-- > 0 && !by_kernel.empty();) {
    const auto last_launched = by_kernel.extract(clues.kernel_of(symbols[i].token));
    if (last_launched && i >= last_launched.mapped().back().end)
      found.insert(found.end(), last_launched.mapped().begin(), last_launched.mapped().end());
  }
  std::ranges::sort(found, {}, &Iteration::first);
  return found;
}

}  // namespace kerf
