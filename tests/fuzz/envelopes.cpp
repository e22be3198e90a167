#include "tests/fuzz/envelopes.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "format/container/scanner.h"
#include "format/convert/import/decimal.h"
#include "format/convert/sqlite/database.h"
#include "support/text/formatted.h"
#include "tests/fuzz/harness.h"

namespace kerf::fuzz {
namespace {

struct Prefix {
  uint8_t kind;
  uint8_t recording;
  uint8_t side;
  Task task;
  uint32_t message_bytes;
};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end, text.size() - 1) + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (text.empty()) break;
  }
  return parts;
}

// Returns the statement that adds a row.
convert::Statement create_table(convert::Database& database, const std::vector<std::string_view>& words) {
  const std::string table = convert::sql_name(words[0].substr(1));
  std::string columns;
  std::string parameters;
  for (size_t i = 1; i < words.size(); ++i) {
    columns += "," + convert::sql_name(words[i]) + (i == 1 && words[i] == "id" ? " INTEGER PRIMARY KEY" : "");
    parameters += ",?";
  }
  database.execute(formatted("CREATE TABLE {} ({})", table, columns.erase(0, 1)));
  return {database, formatted("INSERT INTO {} VALUES ({})", table, parameters.erase(0, 1))};
}

}  // namespace

std::string payload_of(std::string_view report, uint8_t side, Task task) {
  ChunkScanner scanner([&report](std::span<char> buffer) {
    const size_t got = report.copy(buffer.data(), buffer.size());
    report.remove_prefix(got);
    return got;
  });
  std::map<uint64_t, uint8_t> recordings;
  std::string payload;
  while (scanner.next()) {
    const ChunkHeader& header = scanner.header();
    const Prefix prefix{static_cast<uint8_t>(header.kind),
                        recordings.try_emplace(header.recording_uid, recordings.size() + 1).first->second, side, task,
                        header.message_bytes};
    payload.append(reinterpret_cast<const char*>(&prefix), sizeof prefix);
    payload.append(reinterpret_cast<const char*>(scanner.message().data()), header.message_bytes);
  }
  return payload;
}

Task task_of(std::string_view payload) {
  const auto byte = static_cast<uint8_t>(payload.size() < sizeof(Prefix) ? 0 : payload[offsetof(Prefix, task)]);
  return static_cast<Task>(byte % static_cast<uint8_t>(Task::count));
}

std::string report_of(std::string_view payload, uint8_t side) {
  static Compressor compressor(1);
  std::map<uint8_t, uint32_t> sequences;
  std::string report;
  for (Prefix prefix{}; payload.size() >= sizeof prefix;) {
    std::memcpy(&prefix, payload.data(), sizeof prefix);
    payload.remove_prefix(sizeof prefix);
    const std::string_view message = payload.substr(0, std::min<size_t>(prefix.message_bytes, payload.size()) / 8 * 8);
    payload.remove_prefix(message.size());
    if (prefix.side != side) continue;
    std::string frame = compressor.compress(message);
    pad_frame(frame, message.size() / kMaxExpansion + 1);
    append_header(report, {.kind = ChunkKind{prefix.kind},
                           .recording_uid = prefix.recording,
                           .sequence = sequences[prefix.recording]++,
                           .compressed_bytes = static_cast<uint32_t>(frame.size()),
                           .message_bytes = static_cast<uint32_t>(message.size())});
    report += frame;
  }
  return report;
}

std::string database_of(std::string_view text) {
  const std::filesystem::path path = scratch_file("database");
  convert::Database database = convert::Database::create(path);
  database.execute("PRAGMA page_size = 512; BEGIN");
  std::optional<convert::Statement> insert;
  size_t columns = 0;
  for (const std::string_view line : split(text, '\n')) {
    std::vector<std::string_view> cells = split(line, '|');
    try {
      if (line.starts_with('#')) {
        insert = create_table(database, cells);
        columns = cells.size() - 1;
      } else if (insert && !line.empty()) {
        insert->reset();
        cells.resize(columns);
        for (const std::string_view cell : cells) {
          const std::optional<int64_t> number = convert::parse_integer(cell);
          number || cell.empty() ? insert->bind(number) : insert->bind_text(cell);
        }
        insert->step();
      }
    } catch (const convert::SqliteError&) {
      continue;  // a name or key came twice
    }
  }
  insert.reset();
  database.execute("COMMIT");
  return read_file(path);
}

}  // namespace kerf::fuzz
