#include "analysis/sql/query.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cstring>
#include <set>

#include "analysis/sql/tables.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::sql {
namespace {

constexpr const char* kOnlyReads =
    "A query can only read the recording. Use SELECT, with WITH for intermediate results.";

int authorize(void*, int action, const char* subject, const char*, const char*, const char*) {
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_PRAGMA:
      return sqlite3_stricmp(subject, "table_info") == 0 ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_UPDATE:
      // SQLite asks this when it first meets a table-valued function such as json_each, and writes nothing.
      return sqlite3_stricmp(subject, "sqlite_master") == 0 ? SQLITE_OK : SQLITE_DENY;
    default:
      return SQLITE_DENY;
  }
}

std::string with_columns(const TableDefinition& table) {
  std::string text = table.name + "(";
  for (const ColumnDefinition& column : table.columns)
    text += column.name + (&column == &table.columns.back() ? ")" : ", ");
  return text;
}

std::vector<std::string> unique_column_names(sqlite3_stmt* statement) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const std::string given = sqlite3_column_name(statement, column);
    std::string name = given;
    for (int suffix = 2; !taken.insert(name).second; ++suffix) name = fmt::format("{}_{}", given, suffix);
    names.push_back(name);
  }
  return names;
}

}  // namespace

void Query::Closer::operator()(sqlite3* connection) const {
  sqlite3_close(connection);
}

void Query::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Query::Query(const model::Run& run, std::string text)
    : text_(std::move(text)),
      tables_{tracks_table(run),           metrics_table(run), samples_table(run), spans_table(run),
              span_values_table(run),      links_table(run),   frames_table(run),  counters_table(run),
              instructions_table(run),     losses_table(run),  facts_table(run),   projections_table(run),
              traced_functions_table(run), causal_table(run)} {
  connect();
  prepare();
  column_names_ = unique_column_names(statement_.get());
  row_.resize(column_names_.size());
  blob_texts_.resize(column_names_.size());
}

void Query::connect() {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(":memory:", &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) fail();
  for (TableDefinition& table : tables_) {
    if (create_table(connection, table) != SQLITE_OK) fail();
  }
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_set_authorizer(connection, authorize, nullptr);
}

void Query::prepare() {
  // Empty statements and comments give no statement, and may stand anywhere.
  for (const char* rest = text_.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), rest, -1, &prepared, &rest) != SQLITE_OK) fail();
    std::unique_ptr<sqlite3_stmt, Closer> statement(prepared);
    if (!statement) continue;
    if (statement_) throw Error("the SQL has more than one statement", "Run them one at a time.");
    statement_ = std::move(statement);
  }
  if (!statement_) throw Error("the SQL is empty", "Try: SELECT * FROM tracks");
  if (sqlite3_stmt_readonly(statement_.get()) == 0) throw Error("SQL error: not authorized", kOnlyReads);
}

bool Query::next() {
  const int status = sqlite3_step(statement_.get());
  if (status == SQLITE_DONE) return false;
  if (status != SQLITE_ROW) fail();
  for (size_t column = 0; column < row_.size(); ++column)
    row_[column] = read_column(static_cast<int>(column));
  return true;
}

Value Query::read_column(int column) {
  sqlite3_stmt* statement = statement_.get();
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_column_int64(statement, column)};
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  const std::string_view bytes(data, sqlite3_column_bytes(statement, column));
  if (type == SQLITE_TEXT) return bytes;
  return blob_texts_[column] = to_hex(bytes);
}

void Query::fail() const {
  for (const TableDefinition& table : tables_) {
    if (table.failure) std::rethrow_exception(table.failure);
  }
  const std::string message = sqlite3_errmsg(connection_.get());
  throw Error("SQL error: " + message, remedy_for(message));
}

std::string Query::remedy_for(std::string_view message) const {
  const int code = sqlite3_errcode(connection_.get());
  if (code == SQLITE_AUTH || message.ends_with("may not be modified") ||
      message.ends_with("may not be altered"))
    return kOnlyReads;
  if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN) {
    return "Large sorts need temporary space. Set TMPDIR to a directory that has some.";
  }
  if (message.starts_with("ambiguous column"))
    return "Put its table's name or alias before it, as in spans.name.";

  std::string all_names;
  std::string mentioned;
  for (const TableDefinition& table : tables_) {
    all_names += (all_names.empty() ? "" : ", ") + table.name;
    if (strcasestr(text_.c_str(), table.name.c_str()) != nullptr) mentioned += " " + with_columns(table);
  }
  const bool is_about_column = message.find("column") != std::string_view::npos;
  if (is_about_column && !mentioned.empty()) return "The columns are:" + mentioned;
  if (is_about_column || message.starts_with("no such table")) return "The tables are: " + all_names + ".";
  return "The dialect is SQLite's. Give the whole statement as one quoted word; 'wavelens query --help' has "
         "examples.";
}

}  // namespace wavelens::analysis::sql
