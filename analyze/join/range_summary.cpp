#include "analyze/join/range_summary.h"
#include "analyze/join/range_names.h"

#include <algorithm>

namespace kerf {
namespace {

uint64_t pair_key(RangeId row, uint32_t text) { return uint64_t{row.index} << 32 | text; }

StringId graph_ranges_of(const KernelSite& site) { return site.graph_ranges; }
StringId graph_ranges_of(const auto& /*copy_or_memset*/) { return {}; }

class RangeSummarizer {
 public:
  RangeSummarizer(const Report& report, const Attribution& attribution, const KernelTable& kernels, RunPart part)
      : report_(report),
        attribution_(attribution),
        kernels_(kernels),
        part_(part),
        label_of_string_(report.strings.size()) {}

  RangeTable run() {
    add_instances();
    for_each_run(report_, attribution_, kernels_, [this](const WorkRun& work) { add(work); }, part_.work_from_ns);
    for (size_t i = table_.rows.size(); i-- > 0;) {
      RangeSummary& row = table_.rows[RangeId(i)];
      row.total.add(row.self);
      if (row.parent.valid()) table_.rows[row.parent].total.add(row.total);
    }
    order_depth_first();
    if (part_.calls_from_ns != kAllTime.start_ns) drop_empty_rows();
    finish_operators();
    return std::move(table_);
  }

 private:
  struct Label {
    std::string_view text;
    StringId domain;

    bool operator==(const Label&) const = default;
  };
  struct LabelHash {
    size_t operator()(const Label& label) const {
      return std::hash<std::string_view>()(label.text) + label.domain.index;
    }
  };

  uint32_t label(std::string_view name, StringId domain) {
    const auto [known, added] =
        label_numbers_.try_emplace({range_label(name), domain}, static_cast<uint32_t>(labels_.size()));
    if (added) labels_.push_back(known->first);
    return known->second;
  }

  uint32_t label(const RangeSite& site) {
    Position& known = label_of_string_[site.name.index];
    if (!known || labels_[*known].domain != site.domain) known = label(report_.strings[site.name], site.domain);
    return *known;
  }

  RangeId child(RangeId parent, uint32_t its_label) {
    const uint32_t depth = parent.valid() ? table_.rows[parent].depth + 1 : 0;
    if (depth == kMostRangeLevels) {
      ++table_.too_deep;
      table_.too_deep_labels.emplace(labels_[its_label].text);
      return parent;
    }
    const auto [known, added] = children_.try_emplace(pair_key(parent, its_label), table_.rows.size());
    if (added) {
      const std::string domain(report_.strings[labels_[its_label].domain]);
      const std::string name = (domain.empty() ? "" : domain + ':') + std::string(labels_[its_label].text);
      table_.rows.add({.name = name, .parent = parent, .depth = depth, .domain = domain});
    }
    return known->second;
  }

  OperatorSummary& operator_of(const RangeSite& site) {
    const uint32_t its_label = label(site);
    if (its_label >= operators_.size()) operators_.resize(its_label + 1);
    return operators_[its_label];
  }

  // Inside "step 7", a name such as "load 7" that no other step uses carries the step's number, not one of its own.
  uint32_t label_within(const RangeSite& site, Position around, const std::vector<uint32_t>& uses) {
    if (!around || uses[site.name.index] > report_.recordings.size()) return label(site);
    const std::string_view text = report_.strings[site.name];
    const std::string_view stem = without_number(text);
    const std::string_view outer = report_.strings[report_.ranges.site(*around).name];
    const RangeId row = table_.row_of_range[*around];
    const bool repeats_number = row.valid() && table_.rows[row].label() != outer && stem != text &&
                                first_number(text.substr(stem.size())) == first_number(outer);
    return repeats_number ? label(stem, site.domain) : label(site);
  }

  void add_instances() {
    std::vector<uint32_t> uses(report_.strings.size());
    for (size_t i = 0; i < report_.ranges.size(); ++i) ++uses[report_.ranges.site(i).name.index];
    const Unrecorded unrecorded(report_);
    for (size_t i = 0; i < report_.ranges.size(); ++i) {
      const RangeSite& site = report_.ranges.site(i);
      const Position around = attribution_.parent_of_range[i];
      const RangeId parent = table_.row_at(around);
      const TimeSpan span = {std::max(report_.ranges.start_ns(i), part_.calls_from_ns), report_.ranges.end_ns(i)};
      const bool counts = span.start_ns == report_.ranges.start_ns(i) || span.duration_ns() > 0;
      if (site.kind == RangeKind::operation && counts) ++operator_of(site).instances;
      const bool has_row = site.kind == RangeKind::push_pop || site.kind == RangeKind::start_end;
      const RangeId id = has_row ? child(parent, label_within(site, around, uses)) : parent;
      table_.row_of_range.push_back(id);
      if (id == parent || !counts) continue;
      RangeSummary& row = table_.rows[id];
      ++row.instances;
      const int64_t unrecorded_ns = unrecorded.by_recording[report_.recording_of(site).index].covered_ns(span);
      if (site.unclosed != 0 || unrecorded_ns > 0) ++row.unclosed;
      row.host_ns += span.duration_ns() - unrecorded_ns;
    }
  }

  // Ranges that were open at the capture and are open at the launch too are not repeated.
  RangeId graph_row(RangeId launch_row, std::string_view names) {
    std::vector<std::string> open;  // the outermost is last
    for (RangeId row = launch_row; row.valid(); row = table_.rows[row].parent)
      open.emplace_back(table_.rows[row].label());
    RangeId row = launch_row;
    while (!names.empty()) {
      const std::string_view name = names.substr(0, names.find(kRangeSeparator));
      names.remove_prefix(std::min(name.size() + 1, names.size()));
      if (!open.empty() && open.back() == range_label(name)) {
        open.pop_back();
      } else {
        open.clear();
        row = child(row, label(name, {}));
      }
    }
    return row;
  }

  void add(const WorkRun& work) {
    const Position range = work.range;
    if (range && report_.ranges.site(*range).kind == RangeKind::operation) {
      operator_of(report_.ranges.site(*range)).self.add(work.totals);
    }
    RangeId row = table_.row_at(range);
    const StringId captured = work.graph_ranges;
    if (!captured.empty()) {
      const auto [known, added] = table_.graph_rows.try_emplace(pair_key(row, captured.index));
      if (added) known->second = graph_row(row, report_.strings[captured]);
      row = known->second;
    }
    (row.valid() ? table_.rows[row].self : table_.outside).add(work.totals);
  }

  // A parent is always made before its children, so a row's place follows from the sizes of the subtrees before it.
  void order_depth_first() {
    const size_t count = table_.rows.size();
    std::vector<size_t> sizes(count, 1);
    for (size_t i = count; i-- > 0;) {
      if (const RangeId parent = table_.rows[RangeId(i)].parent; parent.valid()) sizes[parent.index] += sizes[i];
    }
    std::vector<RangeId> places(count);
    std::vector<size_t> next_child(count);
    size_t next_root = 0;
    const auto moved = [&places](RangeId id) { return id.valid() ? places[id.index] : id; };
    std::vector<RangeSummary> ordered(count);
    for (size_t i = 0; i < count; ++i) {
      RangeSummary& row = table_.rows[RangeId(i)];
      size_t& next = row.parent.valid() ? next_child[row.parent.index] : next_root;
      places[i] = RangeId(next);
      next_child[i] = next + 1;
      next += sizes[i];
      row.parent = moved(row.parent);
      ordered[places[i].index] = std::move(row);
    }
    std::move(ordered.begin(), ordered.end(), table_.rows.begin());
    for (RangeId& row : table_.row_of_range) row = moved(row);
    std::unordered_map<uint64_t, RangeId> graph_rows;
    for (const auto& [key, row] : table_.graph_rows) {
      graph_rows[pair_key(moved(RangeId(key >> 32)), static_cast<uint32_t>(key))] = moved(row);
    }
    table_.graph_rows = std::move(graph_rows);
  }

  // Afterwards, nothing leads from an event to its row.
  void drop_empty_rows() {
    Table<RangeSummary> kept;
    std::vector<RangeId> places;
    for (RangeSummary& row : table_.rows) {
      const bool orphan = row.parent.valid() && !places[row.parent.index].valid();
      if (row.parent.valid()) row.parent = places[row.parent.index];
      places.push_back(orphan || (row.instances == 0 && row.total.pieces() == 0) ? RangeId()
                                                                                 : kept.add(std::move(row)));
    }
    table_.rows = std::move(kept);
    table_.row_of_range = {};
    table_.graph_rows = {};
  }

  void finish_operators() {
    for (size_t i = 0; i < operators_.size(); ++i) {
      if (operators_[i].self.kernel_launches + operators_[i].self.copies == 0) continue;
      table_.operators.emplace_back(operators_[i]).name = labels_[i].text;
    }
    std::stable_sort(table_.operators.begin(), table_.operators.end(),
                     [](const auto& a, const auto& b) { return a.self.added_gpu_ns() > b.self.added_gpu_ns(); });
  }

  const Report& report_;
  const Attribution& attribution_;
  const KernelTable& kernels_;
  RunPart part_;
  RangeTable table_;
  std::vector<Label> labels_;
  std::unordered_map<Label, uint32_t, LabelHash> label_numbers_;
  std::vector<Position> label_of_string_;  // in the domain that used it last
  std::unordered_map<uint64_t, RangeId> children_;
  std::vector<OperatorSummary> operators_;  // by label
};

}  // namespace

[[gnu::flatten]] void for_each_run(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                   const std::function<void(const WorkRun&)>& visit, int64_t from_ns) {
  const auto scan = [&]<class Site>(const EventTable<Site>& table, WorkKind kind) {
    // Measured work with equal keys can share a run.
    constexpr uint32_t kAlone = UINT32_MAX;
    std::vector<uint32_t> keys;
    for (const Site& site : table.sites) {
      keys.push_back(site.timing == Timing::measured ? graph_ranges_of(site).index : kAlone);
    }
    for (auto i = static_cast<uint32_t>(table.first_at_or_after(from_ns)); i < table.size();) {
      const Work first = work_in(table, {kind, i});
      const Position range = attribution.range_of(first.ref);
      const uint32_t key = keys[first.site];
      int64_t total_ns = natural_duration_ns(first, kernels);
      int64_t early_ns = attribution.early_ns(first.ref);
      int64_t end_ns = first.end_ns;
      for (++i; i < table.size() && key != kAlone && keys[table.site_index(i)] == key &&
                attribution.range_of({kind, i}) == range;
           ++i) {
        total_ns += table.duration_ns(i);
        early_ns += attribution.early_ns({kind, i});
        end_ns = std::max(end_ns, table.end_ns(i));
      }
      const uint32_t count = i - first.ref.index;
      visit({range, graph_ranges_of(table.site(first.ref.index)),
             kind == WorkKind::kernel ? WorkTotals{count, total_ns, 0, 0, early_ns} : WorkTotals{0, 0, count, total_ns},
             has_duration(first.timing) ? std::optional(TimeSpan{first.start_ns, end_ns}) : std::nullopt,
             first.timing == Timing::disturbed});
    }
  };
  scan(report.kernels, WorkKind::kernel);
  scan(report.copies, WorkKind::copy);
  scan(report.memsets, WorkKind::memset);
}

void WorkTotals::add(const WorkTotals& other) {
  kernel_launches += other.kernel_launches;
  kernel_ns += other.kernel_ns;
  copies += other.copies;
  copy_ns += other.copy_ns;
  early_ns += other.early_ns;
}

RangeId RangeTable::graph_row(RangeId launch_row, StringId captured) const {
  return graph_rows.at(pair_key(launch_row, captured.index));
}

WorkTotals RangeTable::all_work() const {
  WorkTotals all = outside;
  for (const RangeSummary& row : rows) all.add(row.self);
  return all;
}

std::string RangeTable::path(RangeId row) const {
  if (!row.valid()) return "";
  return rows[row].parent.valid() ? path(rows[row].parent) + '/' + rows[row].name : rows[row].name;
}

RangeTable summarize_ranges(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                            RunPart part) {
  RangeTable table = RangeSummarizer(report, attribution, kernels, part).run();
  table.has_work = std::ranges::any_of(report.recordings, [&report](const Recording& recording) {
    return recording.coverage.kernels && (recording.coverage.calls || report.ranges.empty());
  });
  return table;
}

}  // namespace kerf
