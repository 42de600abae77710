// A view that is a few totals and lists. It says only what they are: text, CSV and JSON are all made from
// that.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analysis/sheets/path_table.hpp"
#include "analysis/views/trees.hpp"

namespace wavelens::analysis {

// One value. Its unit says how people read it: one of the metrics', "%", "Hz", or either of them with "/s".
struct Datum {
  std::variant<std::monostate, int64_t, double, std::string, PathId> value;  // the first if it is not known
  std::string unit;

  Datum() = default;
  Datum(std::string_view text);  // none if it is empty
  Datum(const std::string& text) : Datum(std::string_view(text)) {}
  Datum(PathId path);
  Datum(std::optional<int64_t> number, std::string_view number_unit);
  static Datum real(std::optional<double> number, std::string_view number_unit);
  static Datum share(int64_t part, int64_t whole);
  static Datum id(int64_t number, int64_t lowest = 1);  // such as a pid, which is none below the lowest
};

struct SheetColumn {
  enum class Kind { kNumber, kText, kFile, kFunction, kCallPath };

  std::string name;   // in CSV and JSON; empty if it is only for people
  std::string title;  // in text; empty if it is only for programs
  Kind kind = Kind::kNumber;
  int expendability = 0;  // as in render::GridColumn
};

struct SheetRow {
  struct Remark {
    std::string lead;
    PathId path;
  };

  std::vector<Datum> cells;
  int64_t weight = 0;           // what the limits go by
  std::vector<Remark> remarks;  // for people, below the row
};

struct SheetList {
  std::string name;   // in JSON; empty if it is only for people
  std::string title;  // in text; empty if it is only for programs
  std::vector<SheetColumn> columns;
  std::vector<SheetRow> rows;
  LeftOut left_out;
  bool is_ranked = false;
  bool has_brief_paths = false;  // see render::brief_path_cell
  std::vector<TreeRow> tree;     // one for each row, if they are to be drawn as one

  // In place of `rows`, for a list that may be too long to hold. It must be ranked already.
  struct Maker {
    size_t count = 0;
    std::function<SheetRow(size_t index)> make;
    mutable std::optional<std::pair<size_t, SheetRow>> last;
  } maker;

  size_t size() const { return maker.make ? maker.count : rows.size(); }
  // It lasts until another is asked for.
  const SheetRow& row(size_t index) const;

  // Puts the heaviest first, and leaves out what the limits do not admit.
  void rank(const Limits& limits);
};

struct SheetField {
  std::string name;
  std::string title;
  Datum value;
};

struct Sheet {
  explicit Sheet(const model::Run& run) : paths(std::make_shared<PathTable>(run)) {}

  void add_note(const std::string& sentences);

  std::string heading;
  std::string note;  // how to read it, or why it is empty
  std::vector<SheetField> fields;
  std::vector<SheetList> lists;  // the first is the main one, which CSV holds
  std::shared_ptr<PathTable> paths;

  // What it is mainly about, if any one thing.
  struct Main {
    std::string metric;
    std::string unit;
    Datum total;
    int64_t count = 0;
  } main;
};

}  // namespace wavelens::analysis
