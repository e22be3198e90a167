#include "diff/account/code.h"

#include <algorithm>
#include <map>

#include "support/text/utf8.h"

namespace kerf {
namespace {

// As a share of all wall time. A line's few microseconds of host time can halve by chance.
constexpr double kLeastWallChange = 0.005;

// One line or function of one side, with a value for each run.
struct Entry {
  HostLine place;
  std::vector<double> wall_ns;
  std::vector<double> idle_ns;
  std::vector<double> gpu_ns;
  std::vector<double> launches;
};

using Entries = std::vector<Entry>;  // of one function, in order of line
using FunctionKey = std::pair<std::string, std::string>;
using Rows = std::vector<LineCost> StackProfile::*;

void gather(std::span<const RunDigest> runs, Rows rows, int side,
            std::map<FunctionKey, std::array<Entries, 2>>& functions) {
  const std::vector<double> zeros(runs.size());
  for (size_t run = 0; run < runs.size(); ++run) {
    const StackProfile& profile = *runs[run].stacks;
    for (const LineCost& row : profile.*rows) {
      HostLine place = row.place.value_or(HostLine{.function = "(no stack)"});
      if (rows == &StackProfile::functions) place = {place.file, 0, place.function};
      Entries& entries = functions[{std::string(file_name_of(place.file)), place.function}][side];
      auto entry = std::ranges::lower_bound(entries, place.line, {}, [](const Entry& e) { return e.place.line; });
      if (entry == entries.end() || entry->place.line != place.line)
        entry = entries.insert(entry, {place, zeros, zeros, zeros, zeros});
      entry->wall_ns[run] += profile.per_step(static_cast<double>(row.cost.wall_ns));
      entry->idle_ns[run] += profile.per_step(static_cast<double>(row.cost.idle_ns));
      entry->gpu_ns[run] += profile.per_step(static_cast<double>(row.cost.gpu_ns));
      entry->launches[run] += profile.per_step(static_cast<double>(row.cost.launches));
    }
  }
}

using EntryPair = std::pair<const Entry*, const Entry*>;

std::vector<EntryPair> pair_lines(const Entries& base, const Entries& next) {
  std::vector<EntryPair> pairs;
  std::vector<const Entry*> left[2];
  for (const Entry& entry : base) left[0].push_back(&entry);
  for (const Entry& entry : next) left[1].push_back(&entry);
  const auto pair_by = [&](const auto& alike) {
    std::erase_if(left[0], [&](const Entry* old) {
      const auto found = std::ranges::find_if(left[1], [&](const Entry* now) { return alike(old->place, now->place); });
      if (found == left[1].end()) return false;
      pairs.emplace_back(old, *found);
      left[1].erase(found);
      return true;
    });
  };
  pair_by([](const HostLine& a, const HostLine& b) { return !a.text.empty() && a.text == b.text; });
  if (left[0].size() == left[1].size()) pair_by([](const HostLine&, const HostLine&) { return true; });
  pair_by([](const HostLine& a, const HostLine& b) { return a.line == b.line && (a.text.empty() || b.text.empty()); });
  for (const Entry* entry : left[0]) pairs.emplace_back(entry, nullptr);
  for (const Entry* entry : left[1]) pairs.emplace_back(nullptr, entry);
  return pairs;
}

std::vector<CodeChange> compare_code(const Sides& sides, const Standards& standards, Rows rows, bool judged) {
  std::map<FunctionKey, std::array<Entries, 2>> functions;
  gather(sides.base.runs, rows, 0, functions);
  gather(sides.next.runs, rows, 1, functions);
  std::vector<EntryPair> pairs;
  for (const auto& [key, entries] : functions)
    std::ranges::copy(pair_lines(entries[0], entries[1]), std::back_inserter(pairs));

  const RunValues zeros(sides.base.runs.size(), sides.next.runs.size());
  double all_ns = 0;
  for (const EntryPair& pair : pairs) all_ns += pair.first != nullptr ? mean_of(pair.first->wall_ns) : 0;
  std::vector<CodeChange> changes;
  for (const EntryPair& pair : pairs) {
    const auto values = [&](std::vector<double> Entry::* member) {
      RunValues both = zeros;
      if (pair.first != nullptr) both.base = pair.first->*member;
      if (pair.second != nullptr) both.next = pair.second->*member;
      return both;
    };
    CodeChange change{.base_launches = mean_of(values(&Entry::launches).base),
                      .new_launches = mean_of(values(&Entry::launches).next)};
    if (pair.first != nullptr) change.base_place = pair.first->place;
    if (pair.second != nullptr) change.new_place = pair.second->place;
    const RunValues gpu_ns = values(&Entry::gpu_ns);
    const Standard of_work =
        standards.of_part(gpu_ns, std::min(change.base_launches, change.new_launches), pairs.size());
    Standard of_wall = standards.of_elapsed(values(&Entry::idle_ns), zeros);
    of_wall.false_alarm_rate = of_work.false_alarm_rate;
    change.gpu_time = judge(gpu_ns, of_work);
    change.wall_time = judge(values(&Entry::wall_ns), of_wall);
    if (is_change(change.wall_time.verdict) && std::abs(change.wall_time.delta_ns()) < kLeastWallChange * all_ns)
      change.wall_time.verdict = Verdict::inconclusive;
    for (Change* time : {&change.gpu_time, &change.wall_time}) {
      if (!judged && time->delta_ns() != 0) time->verdict = Verdict::inconclusive;
      if (pair.first == nullptr || pair.second == nullptr)
        time->verdict = pair.first == nullptr ? Verdict::added : Verdict::removed;
    }
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, {},
                           [](const CodeChange& change) { return -std::abs(change.wall_time.delta_ns()); });
  return changes;
}

}  // namespace

void account_for_code(const Sides& sides, const Standards& standards, Comparison& comparison) {
  if (!sides.every_run([](const RunDigest& run) { return run.stacks.has_value(); })) return;
  const bool per_step = sides.base.runs.front().stacks->steps > 0;
  if (!sides.every_run([per_step](const RunDigest& run) { return (run.stacks->steps > 0) == per_step; })) return;
  const bool judged = !comparison.different_length && !comparison.elapsed_disturbed &&
                      sides.every_run([](const RunDigest& run) { return run.lack().empty(); });
  comparison.code_per_step = per_step;
  comparison.host_lines = compare_code(sides, standards, &StackProfile::lines, judged);
  comparison.functions = compare_code(sides, standards, &StackProfile::functions, judged);
}

}  // namespace kerf
