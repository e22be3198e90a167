// Finds the loops in a sequence of tokens, allowing for iterations that differ somewhat.
//
// A pair of neighbouring tokens that recurs at a steady distance is an *anchor*: it marks the same place in each
// iteration of some loop. One pass finds all anchors, and their distances tell nested loops apart. The outermost level
// whose iterations hold alike tokens is taken, unless a level inside it fills nearly all of it and its iterations are
// steps by themselves, which makes the outer one only occasional extra work. Iterations are then cut where the loop's
// last one ends, or at the wait nearest to that. What they cover is removed, and the search repeats on the rest.
//
// Each round takes time linear in the tokens that are left.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/large_vector.h"

namespace kerf {

struct Symbol {
  uint32_t token = 0;
  float work_ns = 0;
  uint32_t call = 0;  // for the caller
};
constexpr uint32_t kWaitToken = 0;

struct Iteration {
  uint32_t first = 0;  // positions of symbols
  uint32_t end = 0;

  uint32_t size() const { return end - first; }
};
using Loop = std::vector<Iteration>;  // in order

// Tokens are below `token_count`. `stands_alone` tells whether an iteration has a sign of being a step, other than a
// wait. No symbol is in two loops.
std::vector<Loop> find_loops(const LargeVector<Symbol>& symbols, uint32_t token_count,
                             const std::function<bool(Iteration)>& stands_alone);

}  // namespace kerf
