#include "format/convert/csv/import.h"

#include <algorithm>
#include <utility>

#include "format/convert/csv/layout.h"
#include "format/convert/import/decimal.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

const CsvLayout* const kLayouts[] = {&kNcuLayout, &kNvprofLayout};

const CsvLayout* layout_of(const CsvRow& header) {
  const auto found = std::ranges::find_if(kLayouts, [&](const CsvLayout* layout) { return layout->is_header(header); });
  return found == std::end(kLayouts) ? nullptr : *found;
}

// For a line that shows why the file has no table.
std::string_view explanation(std::string_view line) {
  const auto mentions = [line](std::string_view words) { return line.find(words) != kNowhere; };
  if (mentions("ERR_NVGPUCTRPERM")) return "it has no table: the profiler was refused access to the GPU's counters";
  if (mentions("No kernels were profiled")) return "it has no table: the profiler says that no kernels were profiled";
  if (mentions("Time(%)") && mentions("Calls")) {
    return "it is nvprof's summary, which lists no launches. Make a trace with: nvprof --csv --print-gpu-trace";
  }
  if (line.starts_with("version https://git-lfs.")) return "it is only a Git LFS pointer. Fetch the file: git lfs pull";
  if (mentions("\"traceEvents\""))
    return "it holds a Chrome trace, but below other text. Delete all before the first {";
  if (mentions("Duration (ns)") || mentions("Total Time (ns)")) {
    return "it looks like a table of Nsight Systems' statistics, which Kerf does not read. Give its SQLite export";
  }
  if (mentions("Kernel_Name") && mentions("Start_Timestamp")) {
    return "it is rocprofv3's CSV output, an unsupported format. Profile the program with torch.profiler";
  }
  if (line.starts_with("kind,start_ns,")) return "it is Kerf's CSV export; open the file that it was made from";
  if (mentions("Start") && mentions("Duration") && mentions("Grid X")) {
    return "it looks like nvprof's trace, but has no header with \"Name\". Export it with --csv";
  }
  if (mentions("Kernel Name") && mentions("Process ID")) {
    return "its header has \"Kernel Name\", but neither \"Metric Name\" and \"Metric Value\" nor a column for a metric";
  }
  if (mentions("Metric Name") || mentions("Section: ")) {
    return "it looks like Nsight Compute's output, but has no header with \"Kernel Name\". Export it with --csv";
  }
  return {};
}

void import_csv(Source& source, ReportBuilder& builder) {
  CsvReader reader(source, [](const CsvRow& row) { return layout_of(row) != nullptr; });
  const CsvLayout* layout = nullptr;
  std::unique_ptr<CsvTables> tables;
  std::string_view why_not;
  std::string above;
  size_t header_cells = 0;
  uint64_t rows = 0;
  uint64_t broken = 0;
  uint32_t first_broken_line = 0;
  bool cut = false;
  while (const std::optional<CsvReader::Line> line = reader.next()) {
    const CsvRow& row = reader.row();
    if (line == CsvReader::Line::text) {
      const std::string_view text = reader.text().substr(reader.text().starts_with('"'));
      if (text.starts_with("==") && (text.find("Profiling result") == kNowhere || above.empty())) above = text;
      if (why_not.empty()) why_not = explanation(reader.text());
    } else if (line == CsvReader::Line::header) {
      if (!layout) tables = (layout = layout_of(row))->start(builder);
      if (layout != layout_of(row)) {
        throw Error(formatted("line {} starts another tool's table; give each as a file of its own", row.line));
      }
      header_cells = row.cells.size();
      tables->take_header(row, std::exchange(above, {}));
    } else {
      // Lines of the program's own may stand among the rows, and are no loss.
      const bool like_row = 2 * row.cells.size() >= header_cells && !row[1].empty() && !row[2].empty();
      const CsvTables::Took took = row.cut ? CsvTables::Took::cut_row : tables->take_row(row);
      rows += took == CsvTables::Took::row;
      if (took == CsvTables::Took::cut_row && row.unfinished) {
        cut = true;
      } else if (took == CsvTables::Took::cut_row || (took == CsvTables::Took::nothing && like_row)) {
        if (broken++ == 0) first_broken_line = row.line;
      }
    }
  }
  if (!tables && why_not.empty()) throw NotRecognised();
  if (!tables) throw Error(std::string(why_not));
  if (rows == 0 && broken > 0) {
    throw Error(
        formatted("no row fits the header: line {} lacks its name or has the wrong number of cells. Export it again",
                  first_broken_line));
  }
  if (rows == 0) throw Error("its table has a header but no whole row. Export it again");

  ImportedRecording first = tables->finish(source.fingerprint());
  if (broken > 0) {
    first.note(Severity::loss, "import-unreadable",
               formatted("rows that do not fit the header were left out, the first at line {}", first_broken_line),
               broken);
  }
  if (cut && source.ending() != Source::Ending::cut) {
    first.edit().ended = false;
    first.note(Severity::loss, kTruncatedCode, "the file ends in the middle of a row, so what came last is missing");
  }
  report_ending(source, first);
}

// A program's output may hold a stray control character, but other files are full of them.
bool is_text(std::string_view head) {
  const auto controls = std::ranges::count_if(head, [](char c) { return static_cast<unsigned char>(c) < '\a'; });
  return controls * 200 <= std::ssize(head);
}

}  // namespace

Device parse_device(std::string_view text) {
  Device device;
  const size_t open = text.rfind('(');
  const bool bracketed = open != kNowhere && text.ends_with(')');
  const auto ordinal =
      as_maybe<uint32_t>(parse_integer(bracketed ? text.substr(open + 1, text.size() - open - 2) : text));
  device.ordinal = ordinal.value_or(0);
  if (bracketed || !ordinal) device.name = ordinal ? trimmed(text.substr(0, open)) : text;
  return device;
}

const Importer kCsvImporter = {is_text, import_csv};

}  // namespace kerf::convert
