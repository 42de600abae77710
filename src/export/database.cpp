#include "export/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wavelens::exporters {
namespace {

// Readers fail on text that is not UTF-8, and stop at a zero byte.
int bind_text(sqlite3_stmt* statement, int place, std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char c) { return c != 0 && c < 0x80; }))
    return sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  const std::string valid = text.find('\0') == std::string_view::npos ? valid_utf8(text) : printable(text);
  return sqlite3_bind_text64(statement, place, valid.data(), valid.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

int bind_value(sqlite3_stmt* statement, int place, const analysis::Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, place, *integer);
  if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, place, *real);
  if (const auto* text = std::get_if<std::string_view>(&value)) return bind_text(statement, place, *text);
  return sqlite3_bind_null(statement, place);
}

}  // namespace

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close_v2) {
  // A name that starts with "file:" would be taken for a URI.
  const std::string plain_path = path.starts_with('/') ? path : "./" + path;
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(plain_path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000; BEGIN");
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Database::finish() {
  execute("COMMIT");
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  const int error = sqlite3_system_errno(connection_.get());
  if (status == SQLITE_IOERR && error != 0) throw system_error("cannot write the database", error);
  throw Error(fmt::format("cannot write the database: {}", sqlite3_errmsg(connection_.get())),
              "Check that there is room on its disk, and in TMPDIR.");
}

Inserter::Inserter(Database& database, const std::string& table, const std::string& columns)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  std::string places = "?";
  for (const char c : columns) places += c == ',' ? ",?" : "";
  const std::string text = fmt::format("INSERT INTO {}({}) VALUES({})", table, columns, places);
  sqlite3_stmt* statement = nullptr;
  database.check(sqlite3_prepare_v2(database.connection_.get(), text.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

int64_t Inserter::add(std::span<const analysis::Value> row) {
  int place = 0;
  for (const analysis::Value& value : row) database_.check(bind_value(statement_.get(), ++place, value));
  database_.check(sqlite3_step(statement_.get()));
  sqlite3_reset(statement_.get());
  return sqlite3_last_insert_rowid(database_.connection_.get());
}

}  // namespace wavelens::exporters
