#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/sql/virtual_table.hpp"
#include "model/run.hpp"

struct sqlite3_stmt;

namespace wavelens::analysis::sql {

// One SQL statement over a run, which must outlive it. It can read the run's tables and do nothing else.
class Query {
 public:
  // Throws Error, with a remedy, if the text is not one valid statement that only reads.
  Query(const model::Run& run, std::string text);

  // Unique: a repeated name gets a suffix, "_2" and so on.
  const std::vector<std::string>& column_names() const { return column_names_; }

  // Moves to the next row, if there is one. Throws Error.
  bool next();
  // Valid until the next move. A blob comes as hexadecimal text.
  const std::vector<Value>& row() const { return row_; }

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void connect();
  void prepare();
  Value read_column(int column);
  [[noreturn]] void fail() const;
  std::string remedy_for(std::string_view message) const;

  std::string text_;
  std::vector<TableDefinition> tables_;
  std::unique_ptr<sqlite3, Closer> connection_;
  std::unique_ptr<sqlite3_stmt, Closer> statement_;
  std::vector<std::string> column_names_;
  std::vector<Value> row_;
  std::vector<std::string> blob_texts_;
};

}  // namespace wavelens::analysis::sql
