// Nsight Compute's three layouts. Each row starts with the columns that identify a launch. Then:
//   details  has a row for each metric, with its name, unit and value, and rows for rules, which have no metric;
//   summary  is the same for all alike launches at once, with their number and each metric's mean;
//   raw      has a column for each metric, and a row of units under the header.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "format/convert/csv/layout.h"
#include "format/convert/csv/ncu_launch.h"
#include "format/convert/import/decimal.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kNoColumn = CsvRow::kNoColumn;

enum Field : size_t {
  kId,
  kPid,
  kHost,
  kName,
  kBlock,
  kGrid,
  kDevice,
  kInvocations,
  kIdentifyingFields,
  kProcess = kIdentifyingFields,
  kContext,
  kStream,
  kCapability,
  kMetric,
  kUnit,
  kValue,
  kAverage,
  kFields
};
constexpr std::string_view kTitles[kFields] = {"ID",           "Process ID",  "Host Name",    "Kernel Name",
                                               "Block Size",   "Grid Size",   "Device",       "Invocations",
                                               "Process Name", "Context",     "Stream",       "CC",
                                               "Metric Name",  "Metric Unit", "Metric Value", "Average"};

// "(256, 1, 1)".
Dim3 parse_dimensions(std::string_view text) {
  Maybe<uint32_t> sizes[3];
  for (Maybe<uint32_t>& size : sizes) {
    text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    size = as_maybe<uint32_t>(parse_integer(digits));
    text.remove_prefix(digits.size());
  }
  return sizes[2] ? make_dimensions(sizes[0], sizes[1], sizes[2]) : Dim3();
}

// An id is whole, however a spreadsheet has dressed it.
Maybe<uint32_t> parse_id(std::string_view text) {
  const std::optional<WrittenNumber> number = NumberReader().read(text, 0, 0);
  if (!number || number->value < 0 || number->value > 4e9) return {};
  return static_cast<uint32_t>(NumberReader().settle(*number, 0, "", Quantity::whole));
}

bool stands_for_no_value(std::string_view text) {
  const std::string word = normalized_title(text);
  return word.empty() || word == "na" || word == "nan" || word == "inf" || word == "null" || word == "none";
}

size_t name_column(const CsvRow& header) {
  for (const std::string_view title : {kTitles[kName], {"Demangled Name"}, {"Function Name"}}) {
    if (header.has(title)) return header.column(title);
  }
  return kNoColumn;
}

class NcuTables : public CsvTables {
 public:
  explicit NcuTables(ReportBuilder& builder) : builder_(builder) {}

  void take_header(const CsvRow& header, std::string_view /*above*/) override {
    ++table_;
    if (header.cells == header_) return;  // repeated, as on a new page, and so are its units
    header_ = header.cells;
    for (size_t field = 0; field < kFields; ++field) at_[field] = header.column(kTitles[field]);
    at_[kName] = name_column(header);
    // A program's last words may run on into the header.
    if (at_[kId] == kNoColumn && header[0].ends_with("\"ID\"")) at_[kId] = 0;
    if (at_[kValue] == kNoColumn) at_[kValue] = at_[kAverage];
    if (at_[kMetric] == kNoColumn) take_units({});
  }

  Took take_row(const CsvRow& row) override {
    const bool raw = at_[kMetric] == kNoColumn;
    if (raw && row[at_[kName]].empty() && row[at_[kId]].empty() && 2 * row.cells.size() > header_.size()) {
      return take_units(row) ? Took::units : Took::nothing;
    }
    const size_t numbered = std::min({at_[kId], at_[kPid], at_[kInvocations]});
    if (numbered != kNoColumn && !parse_id(row[numbered])) return Took::nothing;
    const size_t needed = raw ? (row.unfinished ? header_.size() : at_[kName] + 2) : at_[kValue] + row.unfinished;
    const bool is_rule = !raw && row[at_[kMetric]].empty() && row.cells.size() > at_[kMetric] + 1;
    if (row[at_[kName]].empty() || (row.cells.size() < needed && !is_rule)) {
      return row.unfinished || row.cells.size() > at_[kName] ? Took::cut_row : Took::nothing;
    }
    // A name that lost its quotes, or a decimal comma without any, moves every cell after it.
    if (std::any_of(row.cells.begin() + static_cast<ptrdiff_t>(std::min(header_.size(), row.cells.size())),
                    row.cells.end(), [](const std::string& cell) { return !cell.empty(); })) {
      return Took::nothing;
    }

    if (raw) {
      NcuLaunch& launch = launches_.emplace_back(identify(row)).launch;
      for (const auto& [cell, column] : raw_columns_) {
        if (cell >= row.cells.size()) break;
        read(launch, column, row[cell], row.line);
      }
    } else if (is_rule) {
      skipped_.add("rule results");
    } else {
      const uint32_t column = column_for(row[at_[kMetric]], row[at_[kUnit]]);
      read(launch_of(row, column), column, row[at_[kValue]], row.line);
    }
    return launches_.empty() ? Took::units : Took::row;
  }

  ImportedRecording finish(uint64_t fingerprint) override {
    // A spreadsheet may have sorted the rows. Ids start again in each run of a file that joins several.
    std::ranges::stable_sort(launches_, {}, [](const Entry& entry) { return std::pair(entry.run, entry.launch.id); });
    std::vector<NcuLaunch> launches;
    launches.reserve(launches_.size());
    for (Entry& entry : launches_) launches.push_back(std::move(entry.launch));
    ImportedRecording first = add_ncu_launches(launches, columns_, numbers_, fingerprint, builder_);
    skipped_.report(first, "values");
    if (unreadable_ > 0) {
      first.note(Severity::warning, "import-unreadable",
                 "values that cannot be read were left out, first " + first_unreadable_, unreadable_);
    }
    return first;
  }

 private:
  struct Entry {
    NcuLaunch launch;
    uint32_t run = 0;
    uint32_t table = 0;
  };

  // False, changing nothing, for a row of numbers, such as totals that someone added.
  bool take_units(const CsvRow& units) {
    std::vector<size_t> cells;
    for (size_t cell = 0; cell < header_.size(); ++cell) {
      if (header_[cell].find('_') == kNowhere || std::ranges::count(at_, cell) > 0) continue;
      if (NumberReader().read(units[cell], 0, 0)) return false;
      cells.push_back(cell);
    }
    raw_columns_.clear();
    for (const size_t cell : cells) {
      // The unit may instead be part of the title: "gpu__time_duration.sum [us]".
      const std::string_view title = header_[cell];
      const size_t open = title.ends_with(']') ? title.rfind(" [") : kNowhere;
      const std::string_view unit = open == kNowhere ? units[cell] : title.substr(open + 2, title.size() - open - 3);
      raw_columns_.emplace_back(cell, column_for(title.substr(0, open), unit));
    }
    return true;
  }

  uint32_t column_for(std::string_view label, std::string_view unit) {
    const auto [entry, added] = column_numbers_.try_emplace(formatted("{}\n{}", label, unit), columns_.size());
    if (added) {
      BaseUnit base = base_unit(unit);
      columns_.push_back({std::string(label), metric_name(label, base.name), std::move(base)});
    }
    return entry->second;
  }

  Entry identify(const CsvRow& row) {
    const auto cell = [&](Field field) { return row[at_[field]]; };
    NcuLaunch launch{parse_id(cell(kId)), parse_id(cell(kPid)), std::string(cell(kProcess)), std::string(cell(kHost)),
                     std::string(cell(kDevice))};
    launch.capability = cell(kCapability);
    launch.context = parse_id(cell(kContext));
    launch.stream = parse_id(cell(kStream));
    launch.name = kernel_name(cell(kName), builder_);
    launch.grid = parse_dimensions(cell(kGrid));
    launch.block = parse_dimensions(cell(kBlock));
    launch.invocations = numbers_.read(cell(kInvocations), 0, row.line);
    if (table_ != run_table_ && launch.id == 0U) {
      ++run_;
      run_table_ = table_;
    }
    return {std::move(launch), run_, table_};
  }

  NcuLaunch& launch_of(const CsvRow& row, uint32_t column) {
    std::string key;
    const size_t fields = at_[kId] == kNoColumn ? kIdentifyingFields : kName;
    for (size_t field = 0; field < fields; ++field) (key += row[at_[field]]) += '\n';
    const auto [entry, added] = launch_numbers_.try_emplace(std::move(key), launches_.size());
    // Under a new header, or where nothing numbers the launches, a launch's first metric coming again starts another.
    const bool unnumbered = at_[kId] == kNoColumn && at_[kInvocations] == kNoColumn;
    if (!added && (unnumbered || launches_[entry->second].table != table_)) {
      Entry& known = launches_[entry->second];
      const std::string& metric = columns_[column].metric;
      const auto& readings = known.launch.readings;
      if (!readings.empty() && columns_[readings.front().column].metric == metric) entry->second = launches_.size();
      known.table = table_;
    }
    if (entry->second == launches_.size()) launches_.push_back(identify(row));
    return launches_[entry->second].launch;
  }

  void read(NcuLaunch& launch, uint32_t column, std::string_view text, uint32_t line) {
    const NcuColumn& about = columns_[column];
    // A total may be followed by its parts: "344 (8; 4)".
    const std::string_view total = trimmed(text.substr(0, text.find_first_of("({")));
    const std::optional<WrittenNumber> number = numbers_.read(total, column + 1, line);
    if (about.metric == "device__attribute_display_name") {
      launch.device_name = text;
    } else if (about.metric.empty()) {
      skipped_.add("with labels that name no known metric");
    } else if (number && !about.unit.readable) {
      launch.readings.push_back({column, std::nullopt});
      if (unreadable_++ == 0)
        first_unreadable_ =
            formatted("the unit \"{}\" of {} at line {}", about.unit.name.substr(0, 40), about.label, line);
    } else if (number || stands_for_no_value(text)) {
      launch.readings.push_back({column, number});
    } else if (text.find(';') != kNowhere || (about.unit.name.empty() && about.metric.find('.') == kNowhere)) {
      skipped_.add("lists or words");
    } else {
      launch.readings.push_back({column, std::nullopt});
      if (unreadable_++ == 0)
        first_unreadable_ = formatted("\"{}\" for {} at line {}", text.substr(0, 40), about.label, line);
    }
  }

  ReportBuilder& builder_;
  NumberReader numbers_;
  std::vector<std::string> header_;
  std::array<size_t, kFields> at_ = {};
  std::vector<std::pair<size_t, uint32_t>> raw_columns_;
  std::vector<NcuColumn> columns_;
  std::unordered_map<std::string, uint32_t> column_numbers_;
  std::vector<Entry> launches_;
  std::unordered_map<std::string, size_t> launch_numbers_;
  uint32_t table_ = 0;
  uint32_t run_ = 0;
  uint32_t run_table_ = 1;
  Skipped skipped_;
  uint64_t unreadable_ = 0;
  std::string first_unreadable_;
};

bool is_header(const CsvRow& row) {
  if (name_column(row) == kNoColumn) return false;
  if (row.has("Metric Name")) return row.has("Metric Value") || row.has("Average");
  return std::ranges::any_of(row.cells, [](const std::string& title) { return title.find("__") != kNowhere; });
}

}  // namespace

const CsvLayout kNcuLayout = {is_header, [](ReportBuilder& builder) -> std::unique_ptr<CsvTables> {
                                return std::make_unique<NcuTables>(builder);
                              }};

}  // namespace kerf::convert
