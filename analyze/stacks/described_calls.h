// Applies what --operators learnt in a few steps to the others.
//
// A process's launches are a sequence of tokens, each a stack as it was taken and the name of the kernel. The launches
// inside operators are remembered in order, with the stacks that they were given. For any other launch, a cursor
// follows the remembered sequence while the tokens agree. Where they do not, or it has run out, the cursor moves to the
// place whose past agrees longest with the launches just seen. That tells apart the equal kernels of a backward pass,
// which all have the stack of `backward()`.
#pragma once

#include <unordered_map>
#include <vector>

#include "analyze/join/attribution.h"
#include "analyze/summary/intervals.h"

namespace kerf {

// By recording: when operators were being described, for those captured with --operators.
std::vector<SpanSet> described_spans(const Report& report);

class DescribedCalls {
 public:
  explicit DescribedCalls(const Report& report);

  // For each call in order, with the stack that it has so far.
  FrameId stack_of(size_t call, FrameId stack);

 private:
  using Token = uint64_t;
  struct Process {
    std::vector<Token> tokens;  // of the described launches, like the next
    std::vector<FrameId> stacks;
    std::unordered_map<Token, std::vector<uint32_t>> places;
    std::vector<Token> recent;  // a ring
    size_t seen = 0;
    Position cursor;

    Position best_place(Token token) const;
  };

  const Report& report_;
  std::vector<SpanSet> described_;
  std::vector<uint32_t> launched_;  // by call: 0 for no work, and else a number for its name
  std::vector<Process> processes_;
};

}  // namespace kerf
