// How a table is offered to SQLite. A table describes its columns and walks its rows; planning and all of
// SQLite's interface are in virtual_table.cpp.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/table.hpp"
#include "model/numbers.hpp"

struct sqlite3;

namespace wavelens::analysis::sql {

// What the query demands of a column. A cursor may use it to skip rows, or ignore it: SQLite checks every
// row.
struct Hint {
  model::Range<int64_t> range = model::Range<int64_t>::all();
  std::optional<std::string> text;

  bool is_narrowed() const { return range != model::Range<int64_t>::all(); }
};

class Cursor {
 public:
  virtual ~Cursor() = default;

  // Goes to before the first row. There is a hint for each column, and they last until the next start.
  virtual void start(const std::vector<Hint>& hints) = 0;
  virtual bool next() = 0;
  virtual Value value(size_t column) const = 0;
  // The same for a row however it was reached: SQLite merges the results of OR terms by it.
  virtual int64_t row_id() const = 0;
};

enum class Type { kInteger, kReal, kText };

enum class Search {
  kNone,
  kFilter,  // the cursor skips rows that are not equal, which is faster than showing them but still a scan
  kKey,     // the cursor goes straight to the rows that are equal
  kRange,   // and also to those between bounds
};

struct ColumnDefinition {
  std::string name;
  Type type = Type::kInteger;
  Search search = Search::kNone;
  double rows_per_key = 1;
};

struct TableDefinition {
  std::string name;
  std::vector<ColumnDefinition> columns;
  double row_count = 0;  // an estimate will do
  std::function<std::unique_ptr<Cursor>()> open;
  // What a cursor threw. It cannot pass through SQLite, so it waits here while the statement fails.
  std::exception_ptr failure;
};

// The definition must outlive the connection. Returns SQLite's result code.
int create_table(sqlite3* connection, TableDefinition& table);

}  // namespace wavelens::analysis::sql
