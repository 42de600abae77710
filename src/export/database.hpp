// A new SQLite file that is filled once. Everything here throws Error.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>

#include "analysis/table.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace wavelens::exporters {

// It has no journal: a file that fails is thrown away.
class Database {
 public:
  explicit Database(const std::string& path);

  void execute(const std::string& statements);
  void finish();

 private:
  friend class Inserter;

  void check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

// Adds rows to one table. Values are bound, so they are never read as SQL.
class Inserter {
 public:
  // `columns` are separated by commas.
  Inserter(Database& database, const std::string& table, const std::string& columns);

  // Both return the row's id.
  int64_t add(std::span<const analysis::Value> row);
  int64_t add(std::initializer_list<analysis::Value> row) { return add(std::span(row.begin(), row.size())); }

 private:
  Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

}  // namespace wavelens::exporters
