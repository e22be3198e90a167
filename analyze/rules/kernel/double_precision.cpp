// Floats that are widened to double for a few operations and narrowed again, as an unsuffixed literal makes them.
// Work on doubles, and a double that accumulates floats, are deliberate.
#include <algorithm>

#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// For each narrowing: an expression has a few float inputs, and no function of the math library is longer than this.
constexpr double kMostWidenings = 8;
constexpr double kMostOperations = 200;
constexpr double kMostInstructionsGone = 0.75;
// Without SASS, conversions for each operation tell: an accumulator makes one, and a literal two.
constexpr double kLeastOfAccumulator = 0.8;
constexpr double kTellingConversions = 1.25;

bool widens(const Code& code) { return sass_opcode(code.sass).starts_with("F2F.F64.F32"); }
bool narrows(const Code& code) { return sass_opcode(code.sass).starts_with("F2F.F32.F64"); }
bool converts(const Code& code) { return widens(code) || narrows(code); }

double executed_where(const SourceView& source, bool (*test)(const Code&)) {
  return total_cost(source, [test](const Code& code) { return test(code) ? code.costs.executed.value_or(0) : 0; });
}

double mix_amount(const KernelCounters& counters, std::string_view id) {
  const Portion* portion = find_portion(counters.instruction_mix, id);
  return portion != nullptr ? portion->amount : 0;
}

struct RoundTrips {
  double xu_share = 1;  // of the pipe that converts
  bool certain = false;
  std::optional<SourceLocation> source;
};

std::optional<RoundTrips> from_sass(const SourceView& source) {
  const double widened = executed_where(source, widens);
  const double narrowed = executed_where(source, narrows);
  const double operations =
      executed_where(source, [](const Code& code) { return sass_is(code.sass, {"DADD", "DMUL", "DFMA"}); });
  if (widened == 0 || widened > kMostWidenings * narrowed || operations > kMostOperations * narrowed)
    return std::nullopt;
  const auto unasked = [&](const Code& code) {
    return converts(code) && !line_mentions(source, code, "double") ? code.costs.executed.value_or(0) : 0;
  };
  // Where the code says "double" on either leg of the trip, somebody chose it.
  const double chosen = widened + narrowed - total_cost(source, unasked);
  if (chosen >= std::min(widened, narrowed) / 2) return std::nullopt;
  const double special = executed_where(source, [](const Code& code) {
    return sass_is(code.sass, {"F2F", "F2I", "I2F", "FRND", "MUFU", "POPC", "FLO"});
  });
  return {{(widened + narrowed) / special, true, costliest_line(source, unasked)}};
}

std::optional<RoundTrips> from_mix(const SourceView& source, double operations, double conversions) {
  const auto says_double = [&](const Code& code) { return line_mentions(source, code, "double"); };
  if (std::ranges::any_of(source.instructions, says_double)) return std::nullopt;
  const bool has_text = !source.hottest_lines.empty() && !source.text(source.lines[source.hottest_lines[0]]).empty();
  if (conversions < (has_text ? 2 / kMostOperations : 1) * operations) return std::nullopt;
  const bool certain =
      conversions >= kTellingConversions * operations || (has_text && conversions < kLeastOfAccumulator * operations);
  return {{1, certain, costliest_line(source, [](const Code& code) { return code.costs.executed.value_or(0); })}};
}

bool has_data(const ShapeFacts& facts) {
  return facts.loads && !facts.counters.instruction_mix.empty() && !facts.counters.pipes.empty();
}

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const double operations = mix_amount(facts.counters, "fp64");
  const double conversions = mix_amount(facts.counters, "conversion");
  if (operations == 0 || conversions == 0) return std::nullopt;
  const std::optional<RoundTrips> trips = has_sass(facts.source) && facts.source.total.executed
                                              ? from_sass(facts.source)
                                              : from_mix(facts.source, operations, conversions);
  if (!trips) return std::nullopt;

  Loads after = *facts.loads;
  after.fp64 = 0;
  after.xu *= 1 - trips->xu_share;
  // The conversions go. So does most of each FP64 operation, and the moves that build its 64-bit constants.
  const std::vector<Portion>& mix = facts.counters.instruction_mix;
  const double gone =
      find_portion(mix, "conversion")->fraction * trips->xu_share + 1.5 * find_portion(mix, "fp64")->fraction;
  after.issue *= 1 - std::min(gone, kMostInstructionsGone);
  Diagnosis diagnosis{relief(*facts.loads, after), trips->certain, trips->source};
  diagnosis.message = formatted(
      "Floats are widened to double and narrowed again: each launch makes {} conversions for {} FP64 operations, and "
      "{}.",
      format_number(conversions), format_number(operations), facts.counters.bound_reason);
  diagnosis.remedy =
      "Unless the precision is meant, write literals as floats (0.5f, not 0.5 or M_PI) and give math functions float "
      "arguments.";
  diagnosis.evidence = {{"fp64_instructions", operations}, {"conversions", conversions}};
  return diagnosis;
}

}  // namespace

const KernelRule kDoublePrecision = {"double-precision", has_data, diagnose};

}  // namespace kerf
