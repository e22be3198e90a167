// nvprof --csv --print-gpu-trace: a header, a row of units, and a row for each kernel, copy and memset. With
// --print-api-trace, calls stand among them.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "format/convert/csv/layout.h"
#include "format/convert/csv/metric_names.h"
#include "format/convert/csv/numbers.h"
#include "format/convert/import/decimal.h"
#include "format/convert/import/vocabulary.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

enum Field : size_t {
  kStart,
  kDuration,
  kStaticShared,
  kDynamicShared,
  kSize,
  kGridX,
  kGridY,
  kGridZ,
  kBlockX,
  kBlockY,
  kBlockZ,
  kRegisters,
  kContext,
  kStream,
  kCorrelation,
  kNumberFields,
  kName = kNumberFields,
  kDevice,
  kSourceKind,
  kDestinationKind,
  kFields
};
constexpr std::string_view kTitles[kFields] = {
    "Start",   "Duration",   "Static SMem", "Dynamic SMem",         "Size",    "Grid X", "Grid Y",         "Grid Z",
    "Block X", "Block Y",    "Block Z",     "Registers Per Thread", "Context", "Stream", "Correlation_ID", "Name",
    "Device",  "SrcMemType", "DstMemType"};

// nvprof's kilobyte is 1024 bytes.
std::optional<double> unit_factor(std::string_view unit, Field field) {
  if (field <= kDuration) return base_unit(unit).name == "ns" ? std::optional(base_unit(unit).factor) : std::nullopt;
  constexpr std::string_view kSizes[] = {"B", "KB", "MB", "GB", "TB"};
  const auto* found = std::ranges::find(kSizes, unit);
  return found == std::end(kSizes) ? std::nullopt
                                   : std::optional(std::pow(1024.0, static_cast<double>(found - kSizes)));
}

class NvprofTables : public CsvTables {
 public:
  explicit NvprofTables(ReportBuilder& builder) : builder_(builder) {}

  void take_header(const CsvRow& header, std::string_view above) override {
    Table table = above.empty() && !tables_.empty() ? tables_.back() : Table();
    for (size_t field = 0; field < kFields; ++field) table.columns[field] = header.column(kTitles[field]);
    // "==2424234== Profiling application: ./app 100"
    if (!above.empty()) table.pid = as_maybe<uint32_t>(parse_integer(above.substr(2, above.find('=', 2) - 2)));
    constexpr std::string_view kApplication = "Profiling application: ";
    if (const size_t at = above.find(kApplication); at != kNowhere) {
      above = above.substr(at + kApplication.size());
      table.command = above.substr(0, above.find_last_not_of(",;\t\"") + 1);
    }
    tables_.push_back(std::move(table));
  }

  Took take_row(const CsvRow& cells) override {
    Table& table = tables_.back();
    const auto cell = [&](size_t field) { return cells[table.columns[field]]; };
    if (unit_factor(cell(kStart), kStart)) {
      for (const Field field : {kStart, kDuration, kStaticShared, kDynamicShared, kSize}) {
        table.factors[field] = unit_factor(cell(field), field);
      }
      return Took::units;
    }
    Row row{.table = tables_.size() - 1};
    for (size_t field = 0; field < kNumberFields; ++field)
      row.numbers[field] = numbers_.read(cell(field), field, cells.line);
    if (!row.numbers[kStart]) return Took::nothing;
    if (cell(kName).empty()) return Took::cut_row;
    if (!table.factors[kStart] || !table.factors[kDuration]) {
      throw Error(
          formatted("line {}: the row of units under the header is missing, so its times mean nothing", cells.line));
    }
    // Before there was a column for it, the correlation followed the name: "scale(float*) [117]".
    std::string_view name = cell(kName);
    if (const size_t open = name.rfind(" ["); open != kNowhere && name.ends_with(']') && !row.numbers[kCorrelation]) {
      row.numbers[kCorrelation] =
          numbers_.read(name.substr(open + 2, name.size() - open - 3), kCorrelation, cells.line);
      if (row.numbers[kCorrelation]) name = name.substr(0, open);
    }
    row.name = kernel_name(name, builder_);
    row.device = &*devices_.emplace(cell(kDevice)).first;
    row.source = parse_memory_kind(cell(kSourceKind));
    row.destination = parse_memory_kind(cell(kDestinationKind));
    rows_.push_back(row);
    return Took::row;
  }

  ImportedRecording finish(uint64_t fingerprint) override {
    std::map<Maybe<uint32_t>, ImportedRecording> recordings;
    for (const Row& row : rows_) {
      const Table& table = tables_[row.table];
      auto found = recordings.find(table.pid);
      if (found == recordings.end()) {
        Recording recording{
            .uid = stable_hash(fingerprint + *table.pid, "nvprof"), .producer = "nvprof", .pid = table.pid};
        if (!table.command.empty()) recording.command = {table.command};
        recording.coverage.kernels = recording.coverage.copies = table.columns[kDevice] != CsvRow::kNoColumn;
        recording.ended = true;
        found = recordings.try_emplace(table.pid, builder_, std::move(recording)).first;
      }
      add(row, found->second);
    }
    ImportedRecording& first = recordings.begin()->second;
    skipped_.report(first, "rows");
    report_untimed(first, untimed_);
    return first;
  }

 private:
  struct Table {
    std::array<size_t, kFields> columns = {};
    std::array<std::optional<double>, kSize + 1> factors;
    Maybe<uint32_t> pid;
    std::string command;
  };
  struct Row {
    size_t table = 0;
    std::array<std::optional<WrittenNumber>, kNumberFields> numbers;
    StringId name;
    const std::string* device = nullptr;
    MemoryKind source = MemoryKind::unknown;
    MemoryKind destination = MemoryKind::unknown;
  };

  // In nanoseconds, bytes or as it stands.
  std::optional<int64_t> value(const Row& row, Field field) const {
    const std::optional<double> factor = field <= kSize ? tables_[row.table].factors[field] : 1.0;
    if (!row.numbers[field] || !factor) return std::nullopt;
    const Quantity quantity = *factor == 1 ? Quantity::whole : Quantity::any;
    const double scaled = numbers_.settle(*row.numbers[field], field, kTitles[field], quantity) * *factor;
    return std::abs(scaled) < static_cast<double>(kMaxTimeNs) ? std::optional(std::llround(scaled)) : std::nullopt;
  }

  void add(const Row& row, ImportedRecording& recording) {
    const auto count = [&](Field field) { return as_maybe<uint32_t>(value(row, field)); };
    const auto dimensions = [&](Field x, Field y, Field z) { return make_dimensions(count(x), count(y), count(z)); };
    const auto stream = [&] {
      Device device = parse_device(*row.device);
      device.recording = recording.id();
      return builder_.stream(
          {recording.id(), builder_.device(device), count(kContext).value_or(0), count(kStream).value_or(0)});
    };
    const std::optional<int64_t> start_ns = value(row, kStart);
    const std::optional<int64_t> duration_ns = value(row, kDuration);
    const bool placed = start_ns && plausible_times(*start_ns, 0);
    if (placed) last_start_ns_ = *start_ns;
    const auto emit = [&](auto site) {
      const bool timed = placed && duration_ns && plausible_times(*start_ns, *duration_ns);
      untimed_ += timed ? 0 : 1;
      if constexpr (requires { site.timing; }) {
        if (!timed) site.timing = Timing::untimed;
      } else if (!timed) {
        return;
      }
      recording.add(site, last_start_ns_, timed ? *duration_ns : 0, count(kCorrelation).value_or(0));
    };

    const std::string name(builder_.report().strings[row.name]);
    const Maybe<uint64_t> bytes = as_maybe<uint64_t>(value(row, kSize));
    if (name.starts_with("[CUDA memcpy") ||
        (bytes && row.destination != MemoryKind::unknown && !name.starts_with('['))) {
      emit(CopySite{bytes, stream(), parse_copy_name(name).direction, row.source, row.destination});
    } else if (name.starts_with("[CUDA memset")) {
      emit(MemsetSite{bytes, stream(), row.source == MemoryKind::unknown ? row.destination : row.source});
    } else if (name.starts_with('[') || bytes) {
      skipped_.add(name.starts_with('[') ? name.substr(0, name.find(']') + 1) : name);
    } else if (row.numbers[kGridX] ||
               (row.device->size() > 1 && tables_[row.table].columns[kGridX] == CsvRow::kNoColumn)) {
      emit(KernelSite{.name = row.name,
                      .stream = stream(),
                      .grid = dimensions(kGridX, kGridY, kGridZ),
                      .block = dimensions(kBlockX, kBlockY, kBlockZ),
                      .registers = count(kRegisters),
                      .static_shared_bytes = count(kStaticShared),
                      .dynamic_shared_bytes = count(kDynamicShared)});
    } else {
      // "cudaLaunchKernel (scale(float*))". The thread is not given.
      recording.edit().coverage.calls = true;
      emit(CallSite{builder_.string(name.substr(0, name.find(' '))), builder_.thread({recording.id()})});
    }
  }

  ReportBuilder& builder_;
  NumberReader numbers_;
  std::vector<Table> tables_;
  std::deque<Row> rows_;
  std::set<std::string> devices_;
  uint64_t untimed_ = 0;
  int64_t last_start_ns_ = 0;
  Skipped skipped_;
};

}  // namespace

const CsvLayout kNvprofLayout = {
    [](const CsvRow& row) {
      return row.has("Start") && row.has("Duration") && row.has("Name") &&
             (row.has("Grid X") || row.has("Correlation_ID"));
    },
    [](ReportBuilder& builder) -> std::unique_ptr<CsvTables> { return std::make_unique<NvprofTables>(builder); }};

}  // namespace kerf::convert
