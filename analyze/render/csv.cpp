#include <algorithm>

#include "analyze/render/fields.h"
#include "analyze/render/labels.h"
#include "analyze/render/render.h"
#include "support/text/escape.h"
#include "support/text/json_writer.h"

namespace kerf {
namespace {

// The names of the first row's fields are the heading, and its values are dropped.
class CsvRows {
 public:
  template <class Body>
  void row(const AnalyzedReport& report, const Body& body) {
    field("report", report.path);
    body();
    text_.back() = '\n';
    heading_ = false;
  }

  template <class T>
  void field(std::string_view name, const T& value) {
    text_ += heading_ ? std::string(name) : cell(value);
    text_ += ',';
  }

  std::string take() { return std::move(text_); }

 private:
  template <class T>
  static std::string cell(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      return value ? cell(*value) : "";
    } else if constexpr (std::is_arithmetic_v<T>) {
      std::string number;
      JsonWriter(number).value(value);
      return number == "null" ? "" : number;
    } else {
      return csv_text(value);
    }
  }

  std::string text_;
  bool heading_ = true;
};

void add_shape(CsvRows& out, const LaunchShape& shape, const ShapeDetails* details) {
  out.field("grid", unless_empty(shape.grid.known() ? dimensions_text(shape.grid) : ""));
  out.field("block", unless_empty(shape.block.known() ? dimensions_text(shape.block) : ""));
  write_resources(out, shape, details);
}

template <class Body>
void for_each_kernel(const Analysis& analysis, const Body& body) {
  for (size_t i = 0; i < analysis.details.size(); ++i)
    body(analysis.summary.kernels.rows[KernelId(i)], analysis.details[i]);
}

void kernels(CsvRows& out, const AnalyzedReport& report) {
  for_each_kernel(report.analysis, [&](const KernelSummary& kernel, const KernelDetails& details) {
    out.row(report, [&] {
      write_fields(out, kernel);
      out.field("shapes", kernel.shapes.size());
      add_shape(out, kernel.shapes[0], details_of(kernel.shapes[0], 0, details));
    });
  });
}

void shapes(CsvRows& out, const AnalyzedReport& report) {
  for_each_kernel(report.analysis, [&](const KernelSummary& kernel, const KernelDetails& details) {
    for (size_t i = 0; i < kernel.shapes.size(); ++i) {
      out.row(report, [&] {
        out.field("kernel", kernel.name);
        out.field("device", index_of(kernel.shapes[i].device));
        write_times(out, kernel.shapes[i]);
        add_shape(out, kernel.shapes[i], details_of(kernel.shapes[i], i, details));
      });
    }
  });
}

void metrics(CsvRows& out, const AnalyzedReport& report) {
  for_each_kernel(report.analysis, [&](const KernelSummary& kernel, const KernelDetails& details) {
    if (!details.counters) return;
    for (const MetricReading& metric : details.counters->metrics) {
      out.row(report, [&] {
        out.field("kernel", kernel.name);
        out.field("metric", metric.name);
        out.field("value", metric.value);
        out.field("unit", metric.unit);
        out.field("absent_reason", metric.absent_reason);
      });
    }
  });
}

void findings(CsvRows& out, const AnalyzedReport& report) {
  for (const Finding& finding : report.analysis.findings) {
    out.row(report, [&] {
      write_fields(out, finding, report.analysis.scope.origin_ns);
      out.field("source_file", part_of(finding.source, &SourceLocation::file));
      out.field("source_line", part_of(finding.source, &SourceLocation::line));
    });
  }
}

void steps(CsvRows& out, const AnalyzedReport& report) {
  for (const Steps& process : report.analysis.timeline->steps) {
    for (size_t i = 0; i < process.steps.size(); ++i) {
      out.row(report, [&] {
        out.field("process", index_of(process.recording));
        out.field("step", i + 1);
        write_fields(out, process.steps[i], report.analysis.scope.origin_ns);
      });
    }
  }
}

void reports(CsvRows& out, const AnalyzedReport& report) {
  out.row(report, [&] {
    const Analysis& analysis = report.analysis;
    out.field("integrity", to_string(analysis.summary.integrity));
    write_fields(out, analysis.summary.totals);
    out.field("warnings", !analysis.timeline ? std::nullopt : std::optional(count_warnings(analysis)));
  });
}

template <class Rows, class... Context>
void plain(CsvRows& out, const AnalyzedReport& report, const Rows& rows, const Context&... context) {
  for (const auto& row : rows) out.row(report, [&] { write_fields(out, row, context...); });
}

using Source = const AnalyzedReport&;
constexpr std::pair<const char*, void (*)(CsvRows&, Source)> kTables[] = {
    {"kernels", kernels},
    {"shapes", shapes},
    {"metrics", metrics},
    {"findings", findings},
    {"copies", [](CsvRows& out, Source r) { plain(out, r, r.analysis.summary.copies); }},
    {"calls", [](CsvRows& out, Source r) { plain(out, r, r.analysis.summary.calls); }},
    {"ranges",
     [](CsvRows& out, Source r) { plain(out, r, r.analysis.timeline->ranges.rows, r.analysis.timeline->ranges); }},
    {"operators", [](CsvRows& out, Source r) { plain(out, r, r.analysis.timeline->ranges.operators); }},
    {"steps", steps},
    {"time_split", [](CsvRows& out, Source r) { plain(out, r, r.analysis.timeline->time_split, r.analysis); }},
    {"reports", reports},
    {"checks", [](CsvRows& out, Source r) { plain(out, r, r.checks); }},
};

// One blank row in every table, so that a table without rows still has its heading.
AnalyzedReport blank_report() {
  AnalyzedReport report;
  Analysis& analysis = report.analysis;
  KernelSummary kernel;
  kernel.shapes.resize(1);
  analysis.summary.kernels.rows.add(kernel);
  analysis.details.push_back({.counters = std::make_shared<KernelCounters>(KernelCounters{.metrics = {{}}})});
  analysis.findings.resize(1);
  analysis.summary.copies.resize(1);
  analysis.summary.calls.push_back({"", {.count = 1}});
  analysis.timeline.emplace();
  analysis.timeline->ranges.rows.add({});
  analysis.timeline->ranges.operators.resize(1);
  analysis.timeline->steps.push_back({.steps = {{}}});
  analysis.timeline->time_split.push_back({analysis.summary.devices.add({})});
  report.checks.resize(1);
  return report;
}

}  // namespace

std::vector<std::string> csv_tables() {
  std::vector<std::string> names;
  for (const auto& [name, add] : kTables) names.emplace_back(name);
  return names;
}

std::string render_csv(const Batch& batch, std::string_view table) {
  const auto* entry = std::ranges::find_if(kTables, [&](const auto& known) { return known.first == table; });
  KERF_ASSERT(entry != std::end(kTables));
  CsvRows out;
  entry->second(out, blank_report());
  for (const AnalyzedReport& report : batch.reports) entry->second(out, report);
  return out.take();
}

}  // namespace kerf
