// Finds the instructions and source lines behind a fault.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "analyze/kernel/source_view.h"
#include "analyze/rules/finding.h"

namespace kerf {

using Code = SourceView::Code;
using CodeCost = std::function<double(const Code&)>;

bool has_sass(const SourceView& source);

double active_threads(const Code& code);  // of a warp, on average

double total_cost(const SourceView& source, const CodeCost& cost);

// Null when none costs anything.
const Code* costliest_instruction(const SourceView& source, const CodeCost& cost);

// None without line information, or when no line costs anything.
std::optional<SourceLocation> location_of(const SourceView& source, const Code& code);
std::optional<SourceLocation> costliest_line(const SourceView& source, const CodeCost& cost);

// Whether the code of the instruction's line, without its comment, holds this text.
bool line_mentions(const SourceView& source, const Code& code, std::string_view text);

// Whether each execution of this access takes its address from a value that was itself just loaded, as in a[index[i]].
// It follows addresses and not branches. Without SASS it goes by stalls, and a store that waits for its data passes
// too.
bool is_indirect(const SourceView& source, const Code& access);

// A compare-and-swap in the kernel's hottest loop that most threads of a warp sit out, as when they fail and retry one
// by one. That looks like divergence, and is contention. Null without SASS.
const Code* retried_swap(const SourceView& source);

}  // namespace kerf
