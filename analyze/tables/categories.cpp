// Kernel time by category.
#include "analyze/tables/labels.h"
#include "analyze/tables/tables.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

struct Row {
  KernelCategory category = KernelCategory::other;
  uint64_t kernels = 0;
  uint64_t launches = 0;
  int64_t total_ns = 0;
};

std::vector<Row> sum_categories(const Analysis& analysis) {
  std::vector<Row> rows(kKernelCategories);
  for (const KernelDetails& kernel : analysis.details) {
    Row& row = rows[static_cast<size_t>(kernel.kind.category)];
    row = {kernel.kind.category, row.kernels + 1, row.launches + kernel.launches, row.total_ns + kernel.total_ns};
  }
  std::erase_if(rows, [](const Row& row) { return row.kernels == 0; });
  std::ranges::stable_sort(rows, std::greater(), &Row::total_ns);
  return rows;
}

}  // namespace

DataTable categories_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  DataTable table("Kernels by category", "category", "categories");
  const auto row = table.set_rows(sum_categories(analysis));
  row.add("category", "Category", DataUnit::text, &Row::category);
  row.add("kernels", "Kernels", DataUnit::count, &Row::kernels);
  row.add("launches", "Launches", DataUnit::count, &Row::launches);
  row.add("total_ns", "Total", DataUnit::ns, &Row::total_ns);
  row.add("share", "Share", DataUnit::share,
          [&analysis](const Row& r) { return share_of(r.total_ns, analysis.summary.kernels.added_ns()); });
  table.chart = [&analysis](size_t /*rows*/) {
    std::vector<Bar> bars;
    for (const Row& one : sum_categories(analysis))
      bars.push_back({std::string(to_string(one.category)), 0, static_cast<double>(one.total_ns),
                      duration_cell(one.total_ns), Colour::blue});
    return bar_chart("Kernel time", bars);
  };
  return table;
}

}  // namespace kerf
