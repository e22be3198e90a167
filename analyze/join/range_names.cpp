#include "analyze/join/range_names.h"

#include <algorithm>
#include <array>

#include "support/text/ascii.h"

namespace kerf {
namespace {

constexpr const char* kDigits = "0123456789";
constexpr const char* kNumbering = "0123456789 #_-:=./[]()";

struct ServingLabel {
  std::string_view label;
  std::string_view phase;
};
constexpr ServingLabel kSglangLabels[] = {{"step[DECODE]", "decode"},         {"step[EXTEND]", "prefill"},
                                          {"step[SPLIT_PREFILL]", "prefill"}, {"step[MIXED]", "mixed"},
                                          {"step[TARGET_VERIFY]", "verify"},  {"step[DRAFT_EXTEND]", "draft"},
                                          {"step[DRAFT_EXTEND_V2]", "draft"}, {"step[IDLE]", "idle"}};
constexpr ServingLabel kVllmLabels[] = {
    {"execute[decode]", "decode"}, {"execute[prefill]", "prefill"}, {"execute[mixed]", "mixed"}};

// Empty for any other name.
std::string_view serving_label(std::string_view name) {
  for (const auto& [label, phase] : kSglangLabels) {
    const std::string_view stem = label.substr(0, label.size() - 1);
    if (name.starts_with(stem) && name.substr(stem.size()).starts_with(' ')) return label;
  }
  if (!name.starts_with("execute_")) return {};
  // vLLM counts the requests in each phase. Its first labels had other words for them.
  for (const auto& [prefill, decode] : {std::pair("_context_", "_generation_"), std::pair("_new_", "_cached_")}) {
    const size_t prefills = name.find(prefill);
    const size_t decodes = name.find(decode);
    if (prefills == std::string_view::npos || decodes == std::string_view::npos) continue;
    return kVllmLabels[first_number(name.substr(prefills)) == "0"  ? 0
                       : first_number(name.substr(decodes)) == "0" ? 1
                                                                   : 2]
        .label;
  }
  return {};
}

// XLA writes "Kind:#key=value,...#", with ids that differ from run to run. Empty for any other name.
std::string_view xla_label(std::string_view name) {
  const size_t keys = name.find(":#");
  if (keys == std::string_view::npos || !name.ends_with('#')) return {};
  for (const std::string_view key : {"#hlo_op=", ",hlo_op=", "#hlo_module="}) {
    const size_t found = name.find(key, keys);
    if (found == std::string_view::npos) continue;
    const std::string_view value = name.substr(found + key.size());
    return value.substr(0, value.find_first_of(",#"));
  }
  return name.starts_with("Xla") ? name.substr(0, name.find_first_of(",#", keys + 2)) : std::string_view();
}

}  // namespace

std::string_view first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of(kDigits), text.size()));
  return text.substr(0, text.find_first_not_of(kDigits));
}

std::string_view without_number(std::string_view name) {
  const size_t last_letter = name.find_last_not_of(kNumbering);
  const bool numbered = last_letter != std::string_view::npos && !first_number(name.substr(last_letter)).empty();
  return numbered ? name.substr(0, last_letter + 1) : name;
}

std::string_view range_label(std::string_view name) {
  if (const std::string_view label = serving_label(name); !label.empty()) return label;
  if (const std::string_view label = xla_label(name); !label.empty()) return label;
  // PyTorch's emit_nvtx() numbers every operator.
  for (const std::string_view suffix : {", seq = ", ", op_id = "}) name = name.substr(0, name.find(suffix));
  std::string_view stem = without_number(name);
  // As in "step 10 to 20" and "batch 3 of 50".
  if (stem != name && (stem.ends_with(" to") || stem.ends_with(" of")))
    stem = without_number(stem.substr(0, stem.size() - 3));
  return names_a_step(stem) ? stem : name;
}

std::string step_word(std::string_view label) {
  if (label.size() > 32) return {};
  std::string letters = lower_case(label);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  std::string_view word = letters;
  for (const std::string_view prefix : {"profiler", "training", "train", "evaluation", "eval", "validation", "val",
                                        "test", "global", "time", "mini", "prefill", "decode"}) {
    if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  }
  const bool is_step = word == "step" || word == "iter" || word == "iteration" || word == "batch" || word == "frame";
  return is_step ? std::string(word) : std::string();
}

std::optional<std::string> serving_phase(std::string_view label) {
  for (const ServingLabel& known : kSglangLabels) {
    if (known.label == label) return std::string(known.phase);
  }
  const auto* known = std::ranges::find(kVllmLabels, label, &ServingLabel::label);
  return known == std::end(kVllmLabels) ? std::nullopt : std::optional<std::string>(known->phase);
}

bool names_set_up(std::string_view path) {
  const std::string name = lower_case(path);
  return std::ranges::any_of(std::array{"init", "setup", "set-up", "set_up", "warm", "tune", "tuning", "compil"},
                             [&name](const char* word) { return name.find(word) != std::string::npos; });
}

bool names_compilation(std::string_view name) {
  return std::ranges::any_of(std::array{"dynamo_timed", "_dynamo/convert_frame.py", "_inductor/compile_fx.py",
                                        "triton/compiler/", "XlaCompile", "backend_compile"},
                             [name](const char* part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace kerf
