#include "analyze/kernel/source/source_builder.h"

#include <algorithm>
#include <map>

#include <ranges>
#include "analyze/kernel/figures.h"
#include "analyze/kernel/source/blame.h"
#include "format/model/report.h"

namespace kerf {
namespace {

using Count = Figure SourceCosts::*;

constexpr std::pair<std::string_view, Count> kCounts[] = {
    {instruction_metric::kExecuted, &SourceCosts::executed},
    {instruction_metric::kThreadsExecuted, &SourceCosts::threads_executed},
    {instruction_metric::kThreadsPredicatedOn, &SourceCosts::threads_predicated_on},
    {instruction_metric::kGlobalSectors, &SourceCosts::global_sectors},
    {instruction_metric::kGlobalSectorsIdeal, &SourceCosts::ideal_global_sectors},
    {instruction_metric::kLocalSectors, &SourceCosts::local_sectors},
    {instruction_metric::kSharedWavefronts, &SourceCosts::shared_wavefronts},
    {instruction_metric::kSharedWavefrontsIdeal, &SourceCosts::ideal_shared_wavefronts}};

// No GPU has as many; the bound keeps a damaged report's time linear.
constexpr size_t kMostStallReasons = 64;

std::vector<std::string> split_lines(std::string_view text) {
  std::vector<std::string> lines;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

Figure excess(Figure actual, Figure ideal) {
  return actual && ideal ? Figure(std::max(0.0, *actual - *ideal)) : std::nullopt;
}

// Triton inlines the functions of its library, such as tl.max, and does not always say where from. Their instructions
// go to the user's line that comes next in the code, or to a line shortly before that which calls such a function.
bool is_tritons(std::string_view path) { return path.find("/triton/language/") != std::string_view::npos; }

uint32_t line_of_triton_call(const std::vector<std::string>& lines, uint32_t next) {
  constexpr uint32_t kReach = 5;
  constexpr std::string_view kCalls[] = {".max(",     ".min(",     ".sum(",  ".argmax(",  ".argmin(", ".cumsum(",
                                         ".cumprod(", ".softmax(", ".sort(", ".sigmoid(", ".rand",    ".flip("};
  for (uint32_t line = next; line > 0 && line <= lines.size() && line + kReach > next; --line) {
    const auto is_there = [&](std::string_view call) { return lines[line - 1].find(call) != std::string::npos; };
    if (std::ranges::any_of(kCalls, is_there)) return line;
  }
  return next;
}

void accumulate(SourceCosts& sum, const SourceCosts& part) {
  const auto add = [&](Count count) {
    if (part.*count) sum.*count = (sum.*count).value_or(0) + *(part.*count);
  };
  for (const auto& [name, count] : kCounts) add(count);
  add(&SourceCosts::excess_global_sectors);
  add(&SourceCosts::excess_shared_wavefronts);
  for (const Portion& stall : part.stalls) add_amount(sum.stalls, stall, stall.amount);
  for (const Portion& stall : part.blamed_stalls) add_amount(sum.blamed_stalls, stall, stall.amount);
}

double amount_of(const std::vector<Portion>& portions) {
  double amount = 0;
  for (const Portion& portion : portions) amount += portion.amount;
  return amount;
}

// With no sample at all, as from a very short kernel, nothing is known about any instruction.
void finish_samples(SourceCosts& costs, double kernel_samples) {
  if (!(kernel_samples > 0)) return;
  costs.samples = amount_of(costs.stalls);
  costs.blamed_samples = amount_of(costs.blamed_stalls);
  costs.sample_fraction = fraction_of(costs.samples, kernel_samples);
  costs.blamed_fraction = fraction_of(costs.blamed_samples, kernel_samples);
  share_out(costs.stalls, *costs.samples);
  share_out(costs.blamed_stalls, *costs.blamed_samples);
}

template <class Item>
std::vector<uint32_t> hottest(const std::vector<Item>& items) {
  const auto heat = [&items](uint32_t i) {
    return std::pair(items[i].costs.blamed_samples.value_or(0), items[i].costs.executed.value_or(0));
  };
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < items.size(); ++i) {
    if (heat(i) > std::pair(0.0, 0.0) || items[i].costs.samples > 0.0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::ranges::greater(), heat);
  return order;
}

}  // namespace

std::string_view SourceView::text(const Line& line) const {
  const std::vector<std::string>& texts = *files[line.file].lines;
  return line.number >= 1 && line.number <= texts.size() ? std::string_view(texts[line.number - 1])
                                                         : std::string_view();
}

SourceBuilder::SourceBuilder(const Report& report) : report_(report) {
  size_t reasons = 0;
  for (const Metric& metric : report.metrics) {
    Use& use = uses_.emplace_back();
    const std::string_view name = metric.name;
    for (const auto& [count_name, count] : kCounts) {
      if (name == count_name) use.count = count;
    }
    if (name.starts_with(instruction_metric::kStallPrefix) && !name.ends_with("_not_issued") &&
        ++reasons <= kMostStallReasons) {
      use.stall = stall_portion(name.substr(instruction_metric::kStallPrefix.size()), 0);
    }
  }
  for (const SourceFile& file : report.source_files) {
    files_.push_back({file.path, std::make_shared<const std::vector<std::string>>(split_lines(file.text))});
  }
}

void SourceBuilder::add_counts(std::span<const KernelProfile* const> profiles,
                               const std::vector<std::vector<uint32_t>>& positions, SourceView& view) const {
  SourceCosts collected;  // by how many of the profiles
  double sampled = 0;
  for (const KernelProfile* profile : profiles) {
    for (const auto& [name, count] : kCounts) {
      const auto feeds = [&, wanted = count](MetricId metric) { return uses_[metric.index].count == wanted; };
      if (std::ranges::any_of(profile->instruction_metrics, feeds))
        collected.*count = (collected.*count).value_or(0) + 1;
    }
    const auto is_stall = [this](MetricId metric) { return uses_[metric.index].stall.has_value(); };
    sampled += std::ranges::any_of(profile->instruction_metrics, is_stall) ? 1 : 0;
  }
  for (SourceView::Code& code : view.instructions) {
    for (const auto& [name, count] : kCounts) code.costs.*count = times(collected.*count, 0);
  }
  for (size_t p = 0; p < profiles.size(); ++p) {
    for (size_t i = 0; i < profiles[p]->instructions.size(); ++i) {
      SourceCosts& costs = view.instructions[positions[p][i]].costs;
      for (const InstructionCount& count : profiles[p]->instructions[i].counts) {
        const Use& use = uses_[count.metric.index];
        const auto amount = static_cast<double>(count.count);
        if (use.stall) add_amount(costs.stalls, *use.stall, amount / std::max(sampled, 1.0));
        if (use.count != nullptr) costs.*use.count = plus(costs.*use.count, ratio(amount, collected.*use.count));
      }
    }
  }
}

std::shared_ptr<const SourceView> SourceBuilder::build(std::span<const KernelProfile* const> profiles) const {
  struct Place {
    const Instruction* instruction = nullptr;
    SourceLine source;
    uint32_t position = 0;
  };
  std::map<std::pair<StringId, uint32_t>, Place> places;
  std::map<SourceLine, uint32_t> lines;
  for (const KernelProfile* profile : profiles) {
    for (const Instruction& instruction : profile->instructions) {
      places.try_emplace({instruction.function, instruction.offset}, Place{&instruction, instruction.source});
    }
  }
  if (places.empty()) return nullptr;

  auto view = std::make_shared<SourceView>();
  SourceLine next_own;
  for (auto& [address, place] : places | std::views::reverse) {
    if (!place.source.file.valid()) continue;
    if (!is_tritons(files_[place.source.file.index].path)) {
      next_own = place.source;
    } else if (next_own.file.valid()) {
      place.source = {next_own.file, line_of_triton_call(*files_[next_own.file.index].lines, next_own.line)};
    }
    lines[place.source];
  }
  Id<SourceFile> last_file;
  for (auto& [line, position] : lines) {
    if (line.file != last_file) view->files.push_back(files_[line.file.index]);
    last_file = line.file;
    position = static_cast<uint32_t>(view->lines.size());
    view->lines.push_back({static_cast<uint32_t>(view->files.size() - 1), line.line});
  }
  view->instructions.reserve(places.size());
  for (auto& [address, place] : places) {
    const Instruction& instruction = *place.instruction;
    place.position = static_cast<uint32_t>(view->instructions.size());
    SourceView::Code& code = view->instructions.emplace_back();
    code.function = report_.strings[instruction.function];
    code.offset = instruction.offset;
    code.sass = report_.strings[instruction.sass];
    if (!place.source.file.valid()) continue;
    code.line = lines[place.source];
    view->lines[*code.line].instructions.push_back(place.position);
  }

  std::vector<std::vector<uint32_t>> positions;
  for (const KernelProfile* profile : profiles) {
    std::vector<uint32_t>& of_profile = positions.emplace_back();
    for (const Instruction& instruction : profile->instructions) {
      of_profile.push_back(places[{instruction.function, instruction.offset}].position);
    }
  }
  add_counts(profiles, positions, *view);
  assign_blame(view->instructions);

  for (SourceView::Code& code : view->instructions) {
    SourceCosts& costs = code.costs;
    costs.excess_global_sectors = excess(costs.global_sectors, costs.ideal_global_sectors);
    costs.excess_shared_wavefronts = excess(costs.shared_wavefronts, costs.ideal_shared_wavefronts);
    accumulate(view->total, costs);
    if (code.line) accumulate(view->lines[*code.line].costs, costs);
  }
  const double samples = amount_of(view->total.stalls);
  finish_samples(view->total, samples);
  for (SourceView::Line& line : view->lines) finish_samples(line.costs, samples);
  for (SourceView::Code& code : view->instructions) finish_samples(code.costs, samples);
  view->hottest_lines = hottest(view->lines);
  view->hottest_instructions = hottest(view->instructions);
  return view;
}

}  // namespace kerf
