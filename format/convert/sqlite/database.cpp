#include "format/convert/sqlite/database.h"

#include <sqlite3.h>

#include "format/convert/import/decimal.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

namespace fs = std::filesystem;

std::string file_uri(const fs::path& path) {
  const std::u8string absolute = fs::absolute(path).generic_u8string();
  std::string uri = absolute.starts_with(u8'/') ? "file://" : "file:///";
  for (const char8_t c : absolute) {
    uri += c == '%' || c == '?' || c == '#' ? formatted("%{:02x}", static_cast<int>(c))
                                            : std::string(1, static_cast<char>(c));
  }
  return uri;
}

}  // namespace

Database::Database(const std::string& uri, int flags) : handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(uri.c_str(), &handle, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(status);
}

Database Database::open_read_only(const fs::path& path) {
  // SQLite makes side files even to read a database in write-ahead mode, unless it is told that nothing changes. It
  // then overlooks a log that is there, though.
  std::error_code no_log;
  const uintmax_t log_bytes = fs::file_size(fs::path(path) += "-wal", no_log);
  Database database(file_uri(path) + (no_log || log_bytes == 0 ? "?immutable=1" : ""), SQLITE_OPEN_READONLY);
  database.restrict_for_untrusted_file();
  return database;
}

Database Database::open_read_only(std::string& bytes) {
  constexpr size_t kJournalModeOffset = 18;
  if (bytes.size() > kJournalModeOffset + 2) bytes.replace(kJournalModeOffset, 2, "\1\1");  // memory has no log
  Database database(":memory:", SQLITE_OPEN_READWRITE);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  database.check(sqlite3_deserialize(database.handle_.get(), "main", reinterpret_cast<unsigned char*>(bytes.data()),
                                     size, size, SQLITE_DESERIALIZE_READONLY));
  database.restrict_for_untrusted_file();
  return database;
}

Database Database::create(const fs::path& path) {
  Database database(file_uri(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return database;
}

void Database::restrict_for_untrusted_file() {
  constexpr int kMaxValueBytes = 64 << 20;
  for (const int option :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER}) {
    check(sqlite3_db_config(handle_.get(), option, 0, nullptr));
  }
  // Of this option only the leniency matters, towards a file that is shorter than its header says.
  check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr));
  sqlite3_limit(handle_.get(), SQLITE_LIMIT_LENGTH, kMaxValueBytes);
  execute("PRAGMA cell_size_check = ON");
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int status) const {
  if (status != SQLITE_OK) throw SqliteError(sqlite3_errmsg(handle_.get()));
}

Statement::Statement(Database& database, const std::string& sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

void Statement::bind(std::optional<int64_t> number) {
  ++bound_;
  database_->check(number ? sqlite3_bind_int64(handle_.get(), bound_, *number)
                          : sqlite3_bind_null(handle_.get(), bound_));
}

void Statement::bind_real(std::optional<double> number) {
  if (!number) return bind(std::nullopt);
  database_->check(sqlite3_bind_double(handle_.get(), ++bound_, *number));
}

void Statement::bind_text(std::optional<std::string_view> text) {
  if (!text) return bind(std::nullopt);
  database_->check(sqlite3_bind_text64(handle_.get(), ++bound_, text->empty() ? "" : text->data(), text->size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->check(status);
  return status == SQLITE_ROW;
}

void Statement::reset() {
  sqlite3_reset(handle_.get());
  bound_ = 0;
}

int Statement::columns() const { return sqlite3_column_count(handle_.get()); }

std::optional<int64_t> Statement::integer(int column) const {
  const int type = sqlite3_column_type(handle_.get(), column);
  if (type == SQLITE_NULL || type == SQLITE_BLOB) return std::nullopt;
  return type == SQLITE_TEXT ? parse_integer(text(column)) : sqlite3_column_int64(handle_.get(), column);
}

std::string_view Statement::text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return text ? std::string_view(text, static_cast<size_t>(sqlite3_column_bytes(handle_.get(), column))) : "";
}

std::string sql_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace kerf::convert
