// The module kerf._core. It only passes on what the tools' libraries compute; python/kerf/ gives that its Python form.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "analyze/export/event_tables.h"
#include "analyze/render/render.h"
#include "analyze/tables/tables.h"
#include "diff/account/compare.h"
#include "diff/render/render.h"
#include "diff/render/tables.h"
#include "diff/run/load.h"
#include "format/convert/open.h"
#include "python/bindings/opened_report.h"
#include "python/bindings/table.h"
#include "support/text/utf8.h"
#include "support/version.h"

namespace kerf::python {
namespace {

namespace nb = nanobind;
using Words = std::vector<std::string>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void require_table(const std::string& name, const Words& names) {
  if (std::ranges::count(names, name) > 0) return;
  std::string list;
  for (const std::string& known : names) list += (list.empty() ? "" : ", ") + known;
  throw Error("there is no table '" + name + "'. There are: " + list);
}

std::string render(const Document& document, const std::string& format) {
  if (format == "html") return render_html(document, "Kerf");
  return valid_utf8(format == "markdown" ? render_markdown(document) : render_text(document, {}));
}

std::string nested_json(const DataTable& table) {
  std::string text;
  JsonWriter json(text);
  write_rows(json, table);
  return text;
}

Words report_table_names() {
  Words names = table_names();
  std::ranges::move(event_table_names(), std::back_inserter(names));
  return names;
}

Table report_table(OpenedReport& report, const std::string& name) {
  require_table(name, report_table_names());
  if (std::ranges::count(table_names(), name) > 0) return Table(batch_table(report.batch(), name));
  return Table(event_table(report.scoped().report, name, report.scoped().scope.origin_ns));
}

std::string render_report(OpenedReport& report, const std::string& format, bool brief) {
  if (brief) return valid_utf8(render_brief(report.batch(), format));
  if (format == "json") return render_json(report.batch());
  const Layout layout = format == "html"       ? Layout{Layout::page, 30}
                        : format == "markdown" ? Layout{Layout::pull_request, 12}
                                               : Layout{Layout::terminal, 8, false, true};
  return render(make_document(report.batch(), layout), format);
}

// Those of the file itself are known without the analysis.
Words warnings_of(OpenedReport& report, bool analysed) {
  Words messages;
  for (const Diagnostic& diagnostic : distinct(analysed ? report.batch().reports[0].analysis.summary.diagnostics
                                                        : report.scoped().report.diagnostics)) {
    if (diagnostic.severity != Severity::note) messages.push_back(valid_utf8(describe(diagnostic)));
  }
  return messages;
}

void bind_report(nb::module_& module) {
  nb::class_<Filter>(module, "Filter")
      .def(nb::init())
      .def_rw("kernel", &Filter::kernel)
      .def_rw("range", &Filter::range)
      .def_rw("start", &Filter::from)
      .def_rw("end", &Filter::to)
      .def_rw("device", &Filter::device)
      .def_rw("process", &Filter::process)
      .def_rw("rank", &Filter::rank)
      .def_rw("skip_steps", &Filter::skip_steps)
      .def_rw("skip_warmup", &Filter::skip_warm_up)
      .def_rw("code", &Filter::code)
      .def_rw("steps", &Filter::steps)
      .def_rw("kernel_patterns", &Filter::patterns);
  nb::class_<OpenedReport>(module, "Report")
      .def(nb::init<const Words&, const Filter&>(), WithoutGil())
      .def("table", &report_table, WithoutGil())
      .def("render", &render_report, WithoutGil())
      .def("warnings", &warnings_of, WithoutGil())
      .def("tags",
           [](OpenedReport& report) {
             std::string text;
             JsonWriter json(text);
             write_tags(json, report.scoped().report.tags());
             return text;
           })
      .def(
          "rows",
          [](OpenedReport& report, const std::string& name) {
            require_table(name, table_names());
            return nested_json(batch_table(report.batch(), name).parts[0].second);
          },
          WithoutGil())
      .def(
          "what_if",
          [](OpenedReport& report, const Words& scenarios) {
            return nested_json(predictions_table(report.predict(scenarios)));
          },
          WithoutGil());
  module.def("report_table_names", &report_table_names);
  module.def(
      "files_in",
      [](const std::string& folder) {
        Words files;
        for (const std::filesystem::path& file : openable_files(to_path(folder))) files.push_back(from_path(file));
        return files;
      },
      WithoutGil());
}

struct Compared {
  Comparison comparison;
  std::optional<Gate> gate;
};

Compared compare_runs(std::vector<RunInput> inputs, const std::vector<RunInput>& next, const Filter& filter, bool merge,
                      const Words& pairs, const std::string& per, std::optional<double> margin,
                      std::optional<double> limit) {
  if (inputs.empty() || next.empty()) throw Error("each side needs at least one report");
  CompareOptions options = {pairs};
  if (per != "auto") options.basis = per == "step" ? Basis::step : Basis::run;
  if (margin) options.margin = options.threshold = *margin;
  const size_t base_count = inputs.size();
  inputs.insert(inputs.end(), next.begin(), next.end());
  const std::vector<RunDigest> runs = load_runs(inputs, {filter, merge});
  Compared compared = {compare(std::span(runs).first(base_count), std::span(runs).subspan(base_count),
                               limit ? sensitive_to(*limit, options) : options)};
  if (limit) compared.gate = check_gate(compared.comparison, *limit);
  return compared;
}

void bind_diff(nb::module_& module) {
  nb::class_<RunInput>(module, "Run").def(nb::init<std::string, Words, std::string>());
  module.def("find_runs", &find_runs, WithoutGil());
  module.def("compare_runs", &compare_runs, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg().none(), WithoutGil());
  module.def("comparison_table_names", &comparison_table_names);
  nb::class_<Compared>(module, "Comparison")
      .def(
          "table",
          [](const Compared& compared, const std::string& name) {
            require_table(name, comparison_table_names());
            return Table(comparison_table(compared.comparison, name));
          },
          WithoutGil())
      .def(
          "render",
          [](const Compared& compared, const std::string& format, bool brief) {
            if (brief) return valid_utf8(comparison_brief(compared.comparison, compared.gate, format));
            if (format == "json") return comparison_json(compared.comparison, compared.gate, {});
            return render(comparison_document(compared.comparison, compared.gate, {}), format);
          },
          WithoutGil())
      .def("warn", [](Compared& compared, const std::string& code, const std::string& message) {
        compared.comparison.warnings.push_back({code, message});
      });
}

}  // namespace
}  // namespace kerf::python

NB_MODULE(_core, module) {
  using namespace kerf::python;
  // Objects that a notebook still holds at its end are no fault.
  nb::set_leak_warnings(false);
  static const nb::handle error = nb::exception<kerf::Error>(module, "Error").release();
  // A message may quote bytes that are not UTF-8.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const kerf::Error& problem) {
      PyErr_SetString(error.ptr(), kerf::valid_utf8(problem.what()).c_str());
    }
  });
  module.attr("version") = kerf::version();
  bind_table(module);
  bind_report(module);
  bind_diff(module);
}
