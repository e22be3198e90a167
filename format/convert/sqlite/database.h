// SQLite behind RAII. Failures throw SqliteError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kerf::convert {

class SqliteError : public Error {
 public:
  using Error::Error;
};

class Database {
 public:
  // Changes nothing, and leaves no file beside it. Views and triggers are off, as the file may come from anyone, and
  // one that was cut short can be read as far as it goes.
  static Database open_read_only(const std::filesystem::path& path);
  // Likewise, for a file that is in memory. `bytes` must outlive the database.
  static Database open_read_only(std::string& bytes);
  // For a file that nothing else sees until it is whole: there is no journal.
  static Database create(const std::filesystem::path& path);

  void execute(const std::string& sql);

 private:
  friend class Statement;
  Database(const std::string& uri, int flags);
  void restrict_for_untrusted_file();
  void check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);

  // These bind the parameters in turn. Text must be UTF-8.
  void bind(std::optional<int64_t> number);
  void bind_real(std::optional<double> number);
  void bind_text(std::optional<std::string_view> text);

  // False after the last row.
  bool step();
  // Readies it for new parameters.
  void reset();

  int columns() const;
  std::optional<int64_t> integer(int column) const;
  // Empty for null. Valid until the next step.
  std::string_view text(int column) const;

 private:
  Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

// A table's or column's name, whatever it holds.
std::string sql_name(std::string_view name);

}  // namespace kerf::convert
