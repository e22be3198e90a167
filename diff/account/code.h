// Compares the runs by the user's line and function.
//
// A function is known by its name and its file's name, since two checkouts lie in different folders. An edit moves
// lines, so within a function they are paired by their text, in order. What is left is paired in order too if both
// sides have as many, as when a line was edited in place, and otherwise by number where there is no text to go by.
#pragma once

#include "diff/account/standards.h"
#include "diff/comparison.h"

namespace kerf {

void account_for_code(const Sides& sides, const Standards& standards, Comparison& comparison);

}  // namespace kerf
