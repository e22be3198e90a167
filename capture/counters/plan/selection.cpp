#include "capture/counters/plan/selection.h"

#include <regex.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "format/model/kernel_name.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

std::string with_digit_classes(std::string_view expression) {
  std::string result;
  bool in_brackets = false;
  for (size_t i = 0; i < expression.size(); ++i) {
    const char c = expression[i];
    if (c == '\\' && i + 1 < expression.size()) {
      const char escaped = expression[++i];
      result += escaped != 'd' ? std::string{c, escaped} : in_brackets ? "0-9" : "[0-9]";
    } else {
      if (c == '[' || c == ']') in_brackets = c == '[';
      result += c;
    }
  }
  return result;
}

}  // namespace

struct Pattern::Compiled {
  regex_t regex{};
};

Pattern::Pattern(const std::string& expression) : compiled_(std::make_unique<Compiled>()) {
  const int failure = regcomp(&compiled_->regex, with_digit_classes(expression).c_str(), REG_EXTENDED | REG_NOSUB);
  if (failure == 0) return;
  char cause[128];
  regerror(failure, &compiled_->regex, cause, sizeof cause);
  throw Error("'" + expression + "' is not a regular expression (" + cause +
              "): put a backslash before brackets and other signs that stand for themselves");
}

Pattern::~Pattern() { regfree(&compiled_->regex); }

bool Pattern::found_in(const std::string& text) const {
  return regexec(&compiled_->regex, text.c_str(), 0, nullptr, 0) == 0;
}

Selection::Selection(const CounterRequest& request)
    : pattern_(request.kernel.empty() ? "^" : request.kernel),
      skip_(request.launch_skip),
      count_(request.launch_count) {}

Selection::Choice Selection::consider(const LaunchKey& key, bool in_range) {
  const auto [entry, added] = kinds_.try_emplace(key);
  Kind& kind = entry->second;
  if (added) {
    kind = {static_cast<uint32_t>(launches_.size()), pattern_.found_in(std::string(short_name(demangle(key.symbol))))};
    launches_.push_back(0);
  }
  if (!kind.name_matches || !in_range) return {kind.number};
  const int64_t position = eligible_++ - skip_;
  if (position < 0) return {kind.number};
  ++launches_[kind.number];
  return {kind.number, true, count_ > 0 ? position < count_ : !std::exchange(kind.chosen, true)};
}

bool named_as_communication(std::string_view symbol) {
  constexpr std::string_view kMarks[] = {"nccl",           "nvshmem",    "mscclpp",    "deep_ep",     "cross_device",
                                         "allreduce",      "all_reduce", "allgather",  "all_gather",  "reducescatter",
                                         "reduce_scatter", "alltoall",   "all_to_all", "userbuffers", "multimem"};
  std::string lower(symbol);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::any_of(kMarks, [&lower](std::string_view mark) { return lower.find(mark) != std::string::npos; });
}

}  // namespace kerf::capture
