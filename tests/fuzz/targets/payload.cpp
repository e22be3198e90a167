// Any messages behind good checksums, through to every result that the tools give.
#include "analyze/export/origins.h"
#include "analyze/export/stacks.h"
#include "analyze/load/load.h"
#include "analyze/render/render.h"
#include "diff/account/compare.h"
#include "diff/render/render.h"
#include "diff/render/tables.h"
#include "format/convert/chrome/export.h"
#include "format/convert/csv/export.h"
#include "format/convert/sqlite/export.h"
#include "support/error.h"
#include "tests/fuzz/envelopes.h"
#include "tests/fuzz/harness.h"

using namespace kerf;

namespace {

void render(const Document& document) {
  render_text(document, {});
  render_markdown(document);
  render_html(document, "");
}

void render_each_way(const TableParts& table) {
  render_table(table, {"csv"});
  render_table(table, {"text", 8});
}

void check_diff(std::span<const RunDigest> base, std::span<const RunDigest> next) {
  const Comparison comparison = compare(base, next);
  const Gate gate = check_gate(comparison, 0.05);
  render(comparison_document(comparison, gate, {.all_metrics = true}));
  comparison_json(comparison, gate, {});
  for (const std::string& table : comparison_table_names()) render_each_way(comparison_table(comparison, table));
}

Batch batch_of(const Report& report) {
  return {.reports = {{.path = "a", .analysis = analyze(prepare(report, {}, true))}}};
}

void check_tables(const Report& report) {
  const Batch batch = batch_of(report);
  render_json(batch);
  if (const std::optional<StackProfile>& stacks = batch.reports.front().analysis.stacks) {
    pprof_of(*stacks);
    folded_stacks_of(*stacks);
  }
  for (const std::string& table : table_names()) render_each_way(batch_table(batch, table));
  project_ranges(report, attribute(report));
  prepare(report, {.range = ".", .skip_steps = 1});
}

void check_exports(const Report& report) {
  Report analysed = report;
  const KernelOrigins origins = find_kernel_origins(analysed);
  for (const auto* exporter : {&convert::kChromeExporter, &convert::kSqliteExporter, &convert::kCsvExporter}) {
    const std::filesystem::path path = fuzz::scratch_file("export");
    OutputFile file(path, OutputFile::Existing::refuse);
    exporter->write(report, origins, file);
    file.commit();
    if (exporter != &convert::kChromeExporter) continue;
    const std::optional<Report> again = fuzz::try_open(path);
    KERF_ASSERT(again || report.recordings.empty());
    KERF_ASSERT(!again ||
                (again->kernels.size() == report.kernels.size() && again->ranges.size() == report.ranges.size()));
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  return fuzz::mutate_in_place(data, size, max_size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kFewEvents = 2000;  // more of them only take longer
  const std::string_view payload = fuzz::as_text(data, size);
  const auto report = fuzz::try_parse(fuzz::report_of(payload, 0));
  if (!report || report->event_count() > kFewEvents) return 0;
  const fuzz::Task task = fuzz::task_of(payload);
  if (task == fuzz::Task::tables) {
    check_tables(*report);
  } else if (task == fuzz::Task::documents) {
    render(make_document(batch_of(*report), {.medium = Layout::page, .rows = 8, .details = true}));
  } else if (task == fuzz::Task::exports) {
    fuzz::check_round_trip(*report);
    check_exports(*report);
  } else {
    const auto base = fuzz::try_parse(fuzz::report_of(payload, 1));
    const RunDigest run = digest_run("a", *report);
    const RunDigest other = base && base->event_count() <= kFewEvents ? digest_run("b", *base) : run;
    KERF_ASSERT(!is_change(compare(run, run).verdict));
    task == fuzz::Task::diff ? check_diff({&other, 1}, {&run, 1})
                             : check_diff(std::vector{run, other}, std::vector{other, other});
  }
  return 0;
}
