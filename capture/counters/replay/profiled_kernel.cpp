#include "capture/counters/replay/profiled_kernel.h"

#include <stdexcept>

#include "capture/settings.h"

namespace kerf::capture {

std::string pack_profiled_kernel(const ProfiledKernel& kernel) {
  std::vector<std::string> words{kernel.symbol,
                                 std::to_string(kernel.duration_ns),
                                 kernel.missing,
                                 std::string(kernel.image.begin(), kernel.image.end()),
                                 std::to_string(kernel.passes),
                                 kernel.code_failure,
                                 std::to_string(kernel.code.metrics.size())};
  for (const auto& [name, description] : kernel.code.metrics) words.insert(words.end(), {name, description});
  for (const auto& [function, instructions] : kernel.code.functions) {
    for (const auto& [offset, counts] : instructions) {
      for (const auto& [metric, count] : counts) {
        words.insert(words.end(), {std::to_string(function.cubin), function.symbol, std::to_string(offset), metric,
                                   std::to_string(count)});
      }
    }
  }
  return pack_words(words);
}

std::optional<ProfiledKernel> unpack_profiled_kernel(std::string_view bytes) try {
  const std::vector<std::string> words = unpack_words(bytes).value_or(std::vector<std::string>());
  size_t next = 0;
  const auto word = [&]() -> const std::string& { return words.at(next++); };
  const auto number = [&] { return static_cast<uint32_t>(std::stoul(word())); };
  ProfiledKernel kernel{.symbol = word(), .duration_ns = std::stoll(word()), .missing = word()};
  const std::string& image = word();
  kernel.image.assign(image.begin(), image.end());
  kernel.passes = number();
  kernel.code_failure = word();
  for (uint32_t left = number(); left > 0; --left) {
    const std::string& name = word();
    kernel.code.metrics[name] = word();
  }
  while (next < words.size()) {
    auto& instructions = kernel.code.functions[{number(), word()}];
    CodeCounts::Counts& counts = instructions[number()];
    uint64_t& count = counts[word()];
    count = std::stoull(word());
  }
  return kernel;
} catch (const std::logic_error&) {
  return std::nullopt;
}

}  // namespace kerf::capture
