// An SQLite database that is not trusted. It is read from memory, so no file is made, locked or recovered.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/input.hpp"

struct sqlite3_stmt;

namespace wavelens::importers {

// Methods throw Damage where the database is unsound. Its views, triggers, virtual tables and generated
// columns never run.
class SqliteImage {
 public:
  static constexpr int kLongestValue = 64 << 20;
  static constexpr uint64_t kMostStepsPerByte = 64;  // of SQLite's machine; pages in a cycle would take more

  // One pass over a table. A column is told by its place among those asked for.
  class Rows {
   public:
    bool next();
    std::optional<int64_t> integer(int column) const;  // empty unless it is a number
    std::optional<double> real(int column) const;
    std::string_view text(int column) const;  // good until the next row

   private:
    friend SqliteImage;
    Rows(const SqliteImage& image, const std::string& sql);

    const SqliteImage& image_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  };

  static bool starts(std::string_view head);

  explicit SqliteImage(const Input& input);
  SqliteImage(const SqliteImage&) = delete;
  SqliteImage& operator=(const SqliteImage&) = delete;
  ~SqliteImage();

  const std::vector<std::string>& tables() const { return tables_; }  // sorted
  bool is_cut_off() const;

  // A column that the table lacks is null, and a table that is absent has no rows. "extdata.message" is that
  // member of the JSON in the column.
  Rows select(const std::string& table, const std::vector<std::string_view>& columns) const;

 private:
  struct State;

  [[noreturn]] void fail() const;

  std::unique_ptr<State> state_;
  std::vector<std::string> tables_;
};

}  // namespace wavelens::importers
