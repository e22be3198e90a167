#include "analyze/rules/kernel/fault_location.h"

#include <algorithm>
#include <bitset>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"

namespace kerf {
namespace {

// How many instructions back an address is followed.
constexpr size_t kReach = 400;

SourceLocation location_of(const SourceView& source, const SourceView::Line& line) {
  return {source.files[line.file].path, line.number, std::string(source.text(line))};
}

// A value that is loaded far less often is the start of a run, and one that a whole warp shares scatters nothing.
bool loads_indices(const Code& load, const Code& access) {
  const SourceCosts& costs = load.costs;
  return (costs.global_sectors > costs.executed || costs.shared_wavefronts > 0.0) &&
         costs.executed >= access.costs.executed.value_or(0) / 2;
}

// Whether warps wait for memory between a well-formed access and this one, which they would only for its address.
bool waits_for_address(const SourceView& source, const Code& access) {
  constexpr double kLeastWait = 0.02;
  double samples = 0;
  const Code* first = source.instructions.data();
  for (const Code* code = &access; code != first && &access - code < static_cast<ptrdiff_t>(kReach); --code) {
    if (const Portion* stall = find_portion(code->costs.stalls, "long_scoreboard")) samples += stall->amount;
    const Code& before = code[-1];
    if (!(before.costs.global_sectors > 0.0)) continue;
    if (before.costs.excess_global_sectors > 0.0) {
      samples = 0;
      continue;
    }
    return loads_indices(before, access) && samples > kLeastWait * source.total.samples.value_or(0);
  }
  return false;
}

}  // namespace

bool has_sass(const SourceView& source) { return !source.instructions.empty() && !source.instructions[0].sass.empty(); }

double active_threads(const Code& code) { return ratio(code.costs.threads_executed, code.costs.executed).value_or(0); }

double total_cost(const SourceView& source, const CodeCost& cost) {
  double total = 0;
  for (const Code& code : source.instructions) total += cost(code);
  return total;
}

const Code* costliest_instruction(const SourceView& source, const CodeCost& cost) {
  const auto found = std::ranges::max_element(source.instructions, {}, std::cref(cost));
  return found != source.instructions.end() && cost(*found) > 0 ? &*found : nullptr;
}

std::optional<SourceLocation> location_of(const SourceView& source, const Code& code) {
  if (!code.line) return std::nullopt;
  return location_of(source, source.lines[*code.line]);
}

std::optional<SourceLocation> costliest_line(const SourceView& source, const CodeCost& cost) {
  const SourceView::Line* costliest = nullptr;
  double most = 0;
  for (const SourceView::Line& line : source.lines) {
    double total = 0;
    for (const uint32_t position : line.instructions) total += cost(source.instructions[position]);
    if (total <= most) continue;
    costliest = &line;
    most = total;
  }
  if (costliest == nullptr) return std::nullopt;
  return location_of(source, *costliest);
}

bool line_mentions(const SourceView& source, const Code& code, std::string_view text) {
  constexpr size_t kLongestLine = 1000;
  if (!code.line) return false;
  const std::string_view line = source.text(source.lines[*code.line]).substr(0, kLongestLine);
  return line.find(text) < std::min(line.find("//"), line.find("/*"));
}

bool is_indirect(const SourceView& source, const Code& access) {
  if (access.sass.empty()) return access.costs.global_sectors > 0.0 && waits_for_address(source, access);
  const std::optional<uint8_t> address = address_register(access.sass);
  if (!address) return false;
  std::bitset<SassRegisters::kCount> wanted;
  wanted.set(*address);
  const auto position = static_cast<size_t>(&access - source.instructions.data());
  for (size_t i = position; i-- > position - std::min(position, kReach) && wanted.any();) {
    const Code& code = source.instructions[i];
    if (code.function != access.function) break;
    const SassRegisters registers = sass_registers(code.sass);
    if (std::ranges::none_of(registers.written, [&](uint8_t number) { return wanted[number]; })) continue;
    for (const uint8_t number : registers.written) wanted.reset(number);
    if (!sass_is(code.sass, {"LD", "LDG", "LDS"})) {
      for (const uint8_t number : registers.read) wanted.set(number);
      continue;
    }
    if (loads_indices(code, access)) return true;
  }
  return false;
}

const Code* retried_swap(const SourceView& source) {
  constexpr double kMostThreads = 22;
  const auto executed = [](const Code& code) { return code.costs.executed.value_or(0); };
  const Code* swap = costliest_instruction(source, [&](const Code& code) {
    return sass_opcode(code.sass).find(".CAS") != std::string_view::npos ? executed(code) : 0;
  });
  if (swap == nullptr || active_threads(*swap) > kMostThreads) return nullptr;
  return executed(*swap) >= executed(*costliest_instruction(source, executed)) / 2 ? swap : nullptr;
}

}  // namespace kerf
