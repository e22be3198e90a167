// What the name of a range says.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kerf {

// "layer 3" gives "layer". A name that does not end in a number, or has nothing else, comes back as it is.
std::string_view without_number(std::string_view name);
std::string_view first_number(std::string_view text);

// The name without what numbers an instance: "ProfilerStep#12" gives "ProfilerStep", "step 3" gives "step", SGLang's
// "step[DECODE bs=32]" gives "step[DECODE]", and vLLM's "execute_context_0(0)_generation_8(8)" gives "execute[decode]".
// XLA's ranges give their module or operation. It refers to `name`, or to text that lasts.
std::string_view range_label(std::string_view name);

// For the label of one turn of a main loop, such as "train_step", the word that says so; else empty.
std::string step_word(std::string_view label);
inline bool names_a_step(std::string_view label) { return !step_word(label).empty(); }

// For the label of an LLM server's step, its kind, such as "prefill" or "decode".
std::optional<std::string> serving_phase(std::string_view label);

bool names_set_up(std::string_view path);
// For a range, a function or a file of a framework's compiler.
bool names_compilation(std::string_view name);

}  // namespace kerf
