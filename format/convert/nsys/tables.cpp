#include "format/convert/nsys/tables.h"

#include <algorithm>

#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kMaxUnpackedBytes = size_t{256} << 20;
constexpr const char* kStrings = "StringIds";

// From SQLite's file header; 0 where it does not say.
uint64_t stated_size(std::string_view head) {
  constexpr size_t kHeaderBytes = 100;
  if (head.size() < kHeaderBytes) return 0;
  const auto big_endian = [head](size_t offset, size_t count) {
    uint64_t value = 0;
    for (const char byte : head.substr(offset, count)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  };
  const uint64_t page_bytes = big_endian(16, 2) == 1 ? 65536 : big_endian(16, 2);
  return big_endian(24, 4) == big_endian(92, 4) ? page_bytes * big_endian(28, 4) : 0;
}

bool describes_capture(std::string_view table) {
  constexpr std::string_view kPrefixes[] = {"ENUM_",   "TARGET_INFO_",   "META_DATA_",   "EXPORT_",      "ANALYSIS_",
                                            "sqlite_", "ProcessStreams", "UnwindMethod", "NVTX_PAYLOAD_"};
  return std::ranges::any_of(kPrefixes, [table](std::string_view prefix) { return table.starts_with(prefix); }) ||
         table.ends_with("CALLCHAINS");
}

}  // namespace

NsysRow::NsysRow(const Statement& statement, const std::vector<std::string>& columns) : statement_(statement) {
  for (const std::string& column : columns) positions_.emplace(column, static_cast<int>(positions_.size()));
}

std::optional<int64_t> NsysRow::integer(std::string_view column) const {
  const auto found = positions_.find(column);
  return found == positions_.end() ? std::nullopt : statement_.integer(found->second);
}

std::string_view NsysRow::text(std::string_view column) const {
  const auto found = positions_.find(column);
  return found == positions_.end() ? "" : statement_.text(found->second);
}

Database NsysTables::open(Source& source) {
  if (source.is_plain_file()) {
    size_ = std::filesystem::file_size(source.path());
    return Database::open_read_only(source.path());
  }
  std::string block(size_t{1} << 20, '\0');
  while (const size_t got = source.read(block)) {
    if (std::max<uint64_t>(bytes_.size() + got, stated_size(source.head())) > kMaxUnpackedBytes) {
      throw Error(
          formatted("a gzipped or piped database may hold {} MiB; unpack it to a file first", kMaxUnpackedBytes >> 20));
    }
    bytes_.append(block, 0, got);
  }
  size_ = bytes_.size();
  return Database::open_read_only(bytes_);
}

NsysTables::NsysTables(Source& source) try : source_(source), database_(open(source)) {
  cut_ = size_ < stated_size(source.head());
  Statement tables(database_, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
  while (tables.step() && unread_.size() < size_) unread_.emplace(tables.text(0));
  if (has("kernel_events") && has("about")) {
    throw Error("it is Kerf's SQLite export, which is for queries; open the file that it was made from");
  }
  if (!has(kStrings)) {
    throw Error("it is an SQLite database, but not an Nsight Systems export: it has no table StringIds");
  }
  // An export can hold millions of strings, few of them wanted. Without an index, finding each would take too long.
  Statement keys(database_, "SELECT 1 FROM pragma_table_info('StringIds') WHERE name = 'id' AND pk = 1");
  if (keys.step()) {
    find_string_.emplace(database_, "SELECT value FROM StringIds WHERE id = ?");
    read_.insert(unread_.extract(kStrings));
  } else {
    for_each_row(kStrings,
                 [this](const NsysRow& row) { strings_.emplace(row.integer("id").value_or(-1), row.text("value")); });
  }
} catch (const SqliteError& error) {
  throw Error(formatted("SQLite cannot read it ({}). Copy or export it again", error.what()));
}

// This leaves out generated columns, whose expressions could run for any time.
std::vector<std::string> NsysTables::columns_of(const std::string& table) {
  std::vector<std::string> columns;
  if (!has(table)) return columns;
  Statement describe(database_, "SELECT name FROM pragma_table_info(?)");
  describe.bind_text(table);
  while (describe.step()) columns.emplace_back(describe.text(0));
  return columns;
}

void NsysTables::for_each_row(const std::string& table, const std::function<void(const NsysRow&)>& visit) try {
  if (!has(table)) return;
  read_.insert(unread_.extract(table));
  const std::vector<std::string> columns = columns_of(table);
  std::string list;
  for (const std::string& column : columns) list += (list.empty() ? "" : ",") + sql_name(column);
  Statement select(database_, formatted("SELECT {} FROM {}", list, sql_name(table)));
  const NsysRow row(select, columns);
  for (uint64_t count = 1; select.step(); ++count) {
    if (count > size_) throw SqliteError("its pages form a loop");
    if (count % 4096 == 0)
      source_.report_progress(static_cast<double>(read_.size()) / static_cast<double>(read_.size() + 4));
    visit(row);
  }
} catch (const SqliteError&) {
  damaged_.insert(table);
}

std::vector<int64_t> NsysTables::distinct(const std::string& table, std::string_view column) try {
  if (std::ranges::count(columns_of(table), column) == 0) return {};
  Statement select(database_, formatted("SELECT DISTINCT {0} FROM (SELECT {0} FROM {1} LIMIT {2}) ORDER BY 1",
                                        sql_name(column), sql_name(table), size_));
  std::vector<int64_t> values;
  while (select.step()) values.push_back(select.integer(0).value_or(0));
  return values;
} catch (const SqliteError&) {
  return {};
}

std::string_view NsysTables::string(std::optional<int64_t> id) {
  if (!id) return {};
  const auto [entry, added] = strings_.try_emplace(*id);
  if (added && find_string_) {
    try {
      find_string_->reset();
      find_string_->bind(id);
      if (find_string_->step()) entry->second = find_string_->text(0).substr(0, kMaxStringBytes);
    } catch (const SqliteError&) {
      damaged_.insert(kStrings);
    }
  }
  return entry->second;
}

void NsysTables::count_unread(Skipped& skipped) {
  for (const std::string& table : unread_) {
    if (describes_capture(table)) continue;
    try {
      Statement count(database_, formatted("SELECT count(*) FROM (SELECT 1 FROM {} LIMIT {})", sql_name(table), size_));
      if (count.step()) skipped.add(table, static_cast<uint64_t>(count.integer(0).value_or(0)));
    } catch (const SqliteError&) {
      damaged_.insert(table);
    }
  }
}

}  // namespace kerf::convert
