// Shared memory accesses that take several wavefronts because their threads meet in one bank.
#include <algorithm>

#include <re2/re2.h>
#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/sass.h"
#include "analyze/rules/kernel/fault_location.h"
#include "analyze/rules/kernel/kernel_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr double kLeastWays = 1.4;
constexpr double kWavefrontBytes = 128;

double excess_of(const Code& code) {
  return sass_is(code.sass, {"ATOMS"}) ? 0 : code.costs.excess_shared_wavefronts.value_or(0);
}

struct Wavefronts {
  double taken = 0;
  double excess = 0;
};

std::optional<Wavefronts> wavefronts_of(const ShapeFacts& facts) {
  if (facts.source.total.excess_shared_wavefronts && has_sass(facts.source)) {
    return {{facts.source.total.shared_wavefronts.value_or(0), total_cost(facts.source, excess_of)}};
  }
  Wavefronts wavefronts;
  for (const std::string_view id : {"shared_load", "shared_store"}) {
    const FirstLevelRow* row = facts.counters.memory.row(id);
    if (row == nullptr || !row->wavefronts || !row->requests || !row->bank_conflicts) return std::nullopt;
    // The conflict counter also counts collisions with other traffic, and wide accesses need several wavefronts.
    const double ideal = std::max(*row->requests, row->needed_bytes.value_or(0) / kWavefrontBytes);
    wavefronts.taken += *row->wavefronts;
    wavefronts.excess += std::max(0.0, std::min(*row->bank_conflicts, *row->wavefronts - ideal));
  }
  return wavefronts;
}

// Whether a shared array that the instruction's line names is declared with a sum as its last size, as in a[N][N + 1].
bool is_padded(const SourceView& source, const Code& code) {
  if (!code.line) return false;
  const SourceView::Line& line = source.lines[*code.line];
  const std::vector<std::string>& lines = *source.files[line.file].lines;
  static const re2::RE2 kArray(R"((\w+)((?:\s*\[[^\]]*\])+))");
  for (size_t i = std::min<size_t>(line.number, lines.size()); i-- > 0;) {
    if (lines[i].find("__shared__") == std::string::npos) continue;
    re2::StringPiece rest(lines[i]);
    for (std::string name, sizes; re2::RE2::FindAndConsume(&rest, kArray, &name, &sizes);) {
      if (line_mentions(source, code, name + "[")) return sizes.find('+', sizes.rfind('[')) != std::string::npos;
    }
  }
  return false;
}

std::string remedy_for(const SourceView& source, const Code* worst, bool lookup) {
  if (lookup) return "If the table is small, keep a copy for each lane, so that each reads its own bank.";
  const std::string_view opcode = worst != nullptr ? sass_opcode(worst->sass) : "";
  // Padding would break the alignment that lets the compiler use such an access.
  if (opcode.find(".128") != std::string_view::npos) {
    return "Each thread takes 16 bytes at once, so let neighbouring threads take neighbouring 16 bytes: interleave the "
           "threads' elements in groups of that size. Padding by one element would lose the wide accesses.";
  }
  if (worst != nullptr && is_padded(source, *worst)) {
    return "The array is padded already, which does not help this access. Let neighbouring threads take neighbouring "
           "elements of a row, or swizzle the column with the row.";
  }
  return "Make the stride between neighbouring threads an odd number of words: pad each row by one element, or swizzle "
         "the column with the row.";
}

bool has_data(const ShapeFacts& facts) { return facts.loads && wavefronts_of(facts); }

std::optional<Diagnosis> diagnose(const ShapeFacts& facts) {
  const auto [taken, excess] = *wavefronts_of(facts);
  const Figure ways = ratio(taken, taken - excess);
  if (!(ways >= kLeastWays)) return std::nullopt;
  const Code* worst = costliest_instruction(facts.source, excess_of);
  const bool lookup = worst != nullptr && is_indirect(facts.source, *worst);

  Loads after = *facts.loads;
  after.l1 *= 1 - fraction_of(excess, std::max(facts.counters.memory.l1_wavefronts.value_or(0), taken)).value_or(0);
  Diagnosis diagnosis{relief(*facts.loads, after), !lookup, costliest_line(facts.source, excess_of)};
  diagnosis.message = formatted(
      "Threads of a warp meet in the same bank, so shared memory takes {} wavefronts where {} would do, {} times as "
      "many, and {}.{}",
      format_number(taken), format_number(taken - excess), format_number(*ways), facts.counters.bound_reason,
      lookup ? " The addresses come from loaded values, so this may be unavoidable." : "");
  diagnosis.remedy = remedy_for(facts.source, worst, lookup);
  diagnosis.evidence = {{"wavefronts", taken}, {"excess_wavefronts", excess}};
  return diagnosis;
}

}  // namespace

const KernelRule kBankConflicts = {"bank-conflicts", has_data, diagnose};

}  // namespace kerf
