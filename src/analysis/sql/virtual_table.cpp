#include "analysis/sql/virtual_table.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <cmath>

namespace wavelens::analysis::sql {
namespace {

struct VirtualTable : sqlite3_vtab {
  TableDefinition* definition = nullptr;
};

struct VirtualCursor : sqlite3_vtab_cursor {
  TableDefinition* definition = nullptr;
  std::unique_ptr<Cursor> rows;
  std::vector<Hint> hints;
  bool has_row = false;
};

VirtualCursor& cursor_of(sqlite3_vtab_cursor* base) {
  return *static_cast<VirtualCursor*>(base);
}

template <class Work>
int guarded(TableDefinition& table, const Work& work) {
  try {
    work();
    return SQLITE_OK;
  } catch (...) {
    table.failure = std::current_exception();
    return SQLITE_ERROR;
  }
}

// A plan is a string with two characters for each argument of the filter: a column's letter, and one of
// these.
constexpr char kEqual = '=';
constexpr char kAtLeast = '>';
constexpr char kAtMost = '<';

bool is_in_list([[maybe_unused]] sqlite3_index_info* info, [[maybe_unused]] int constraint) {
#if SQLITE_VERSION_NUMBER >= 3038000
  return sqlite3_vtab_in(info, constraint, -1) != 0;
#else
  return false;
#endif
}

// How the cursor can use a constraint, or 0.
char comparison_of(const ColumnDefinition& column, sqlite3_index_info* info, int constraint) {
  if (column.search == Search::kNone) return 0;
  if (column.type == Type::kText && sqlite3_stricmp(sqlite3_vtab_collation(info, constraint), "BINARY") != 0)
    return 0;
  switch (info->aConstraint[constraint].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return kEqual;
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_GT:
      return column.search == Search::kRange ? kAtLeast : 0;
    case SQLITE_INDEX_CONSTRAINT_LE:
    case SQLITE_INDEX_CONSTRAINT_LT:
      return column.search == Search::kRange ? kAtMost : 0;
    default:
      return 0;
  }
}

// SQLite starts one search for each entry of an IN list, and for each pair from two. So a list is used only
// as the one key, and never as a filter.
std::vector<int> constraints_to_use(const TableDefinition& table, sqlite3_index_info* info) {
  std::vector<int> used;
  std::optional<int> list;
  bool has_key = false;
  for (int i = 0; i < info->nConstraint; ++i) {
    const int index = info->aConstraint[i].iColumn;
    if (info->aConstraint[i].usable == 0 || index < 0) continue;
    const char comparison = comparison_of(table.columns[index], info, i);
    const bool is_key = comparison == kEqual && table.columns[index].search != Search::kFilter;
    if (comparison == kEqual && is_in_list(info, i)) {
      if (is_key && (!list || table.columns[index].rows_per_key <
                                  table.columns[info->aConstraint[*list].iColumn].rows_per_key))
        list = i;
    } else if (comparison != 0) {
      used.push_back(i);
      has_key |= is_key;
    }
  }
  if (list && !has_key) used.push_back(*list);
  return used;
}

// A filter earns only a token discount. That keeps the large table in the outer loop of a join, and the one
// with a key in the inner loop.
int best_index(sqlite3_vtab* base, sqlite3_index_info* info) {
  constexpr double kFilterDiscount = 0.95;
  constexpr double kBoundDiscount = 0.2;
  TableDefinition& table = *static_cast<VirtualTable*>(base)->definition;
  return guarded(table, [&] {
    double rows = table.row_count + 10;
    std::string plan;
    for (const int i : constraints_to_use(table, info)) {
      const int index = info->aConstraint[i].iColumn;
      const ColumnDefinition& column = table.columns[index];
      const char comparison = comparison_of(column, info, i);
      plan += {static_cast<char>('a' + index), comparison};
      info->aConstraintUsage[i].argvIndex = static_cast<int>(plan.size() / 2);
      if (column.search == Search::kFilter) {
        rows *= kFilterDiscount;
      } else {
        rows = comparison == kEqual ? std::min(rows * kBoundDiscount, column.rows_per_key)
                                    : rows * kBoundDiscount;
      }
    }
    info->estimatedCost = rows + 1;
    info->estimatedRows = static_cast<sqlite3_int64>(rows + 1);
    info->idxStr = sqlite3_mprintf("%s", plan.c_str());
    info->needToFreeIdxStr = 1;
    if (info->idxStr == nullptr) throw std::bad_alloc();
  });
}

int64_t saturated(double number) {
  constexpr double kLimit = 0x1p63;
  if (number >= kLimit) return INT64_MAX;
  return number <= -kLimit ? INT64_MIN : static_cast<int64_t>(number);
}

// Returns false if no row can match.
bool narrow(Hint& hint, Type column_type, char comparison, sqlite3_value* value) {
  if (sqlite3_value_type(value) == SQLITE_NULL) return false;
  if (column_type == Type::kText) {
    if (sqlite3_value_type(value) != SQLITE_TEXT) return true;
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    hint.text.emplace(text, sqlite3_value_bytes(value));
    return true;
  }
  model::Range<int64_t> bounds;
  if (sqlite3_value_type(value) == SQLITE_INTEGER) {
    bounds.include(sqlite3_value_int64(value));
  } else if (sqlite3_value_type(value) == SQLITE_FLOAT) {
    bounds = {saturated(std::ceil(sqlite3_value_double(value))),
              saturated(std::floor(sqlite3_value_double(value)))};
  } else {
    return true;  // text may or may not count as a number here; that is for SQLite to say
  }
  if (comparison != kAtMost) hint.range.low = std::max(hint.range.low, bounds.low);
  if (comparison != kAtLeast) hint.range.high = std::min(hint.range.high, bounds.high);
  return !hint.range.empty();
}

int filter(sqlite3_vtab_cursor* base, int, const char* plan, int count, sqlite3_value** values) {
  VirtualCursor& cursor = cursor_of(base);
  return guarded(*cursor.definition, [&] {
    cursor.has_row = false;
    for (Hint& hint : cursor.hints) hint = {};
    for (int i = 0; i < count; ++i) {
      const size_t column = plan[2 * i] - 'a';
      if (!narrow(cursor.hints[column], cursor.definition->columns[column].type, plan[2 * i + 1], values[i]))
        return;
    }
    cursor.rows->start(cursor.hints);
    cursor.has_row = cursor.rows->next();
  });
}

int column_value(sqlite3_vtab_cursor* base, sqlite3_context* context, int column) {
  const Value value = cursor_of(base).rows->value(column);
  if (const auto* integer = std::get_if<int64_t>(&value)) sqlite3_result_int64(context, *integer);
  if (const auto* real = std::get_if<double>(&value)) sqlite3_result_double(context, *real);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    sqlite3_result_text64(context, text->empty() ? "" : text->data(), text->size(), SQLITE_STATIC,
                          SQLITE_UTF8);
  }
  return SQLITE_OK;
}

int connect(sqlite3* connection, void* definition, int, const char* const*, sqlite3_vtab** result, char**) {
  TableDefinition& table = *static_cast<TableDefinition*>(definition);
  int status = SQLITE_ERROR;
  guarded(table, [&] {
    constexpr const char* kTypeNames[] = {"INTEGER", "REAL", "TEXT"};
    std::string columns;
    for (const ColumnDefinition& column : table.columns) {
      columns += fmt::format("{}\"{}\" {}", columns.empty() ? "" : ", ", column.name,
                             kTypeNames[static_cast<size_t>(column.type)]);
    }
    status = sqlite3_declare_vtab(connection, fmt::format("CREATE TABLE x({})", columns).c_str());
    if (status == SQLITE_OK) *result = new VirtualTable{{}, &table};
  });
  return table.failure ? SQLITE_ERROR : status;
}

sqlite3_module make_module() {
  sqlite3_module module{};
  module.xCreate = module.xConnect = connect;
  module.xDestroy = module.xDisconnect = [](sqlite3_vtab* base) {
    delete static_cast<VirtualTable*>(base);
    return SQLITE_OK;
  };
  module.xBestIndex = best_index;
  module.xOpen = [](sqlite3_vtab* base, sqlite3_vtab_cursor** result) {
    TableDefinition& table = *static_cast<VirtualTable*>(base)->definition;
    return guarded(table, [&] {
      *result = new VirtualCursor{{}, &table, table.open(), std::vector<Hint>(table.columns.size())};
    });
  };
  module.xClose = [](sqlite3_vtab_cursor* base) {
    delete &cursor_of(base);
    return SQLITE_OK;
  };
  module.xFilter = filter;
  module.xNext = [](sqlite3_vtab_cursor* base) {
    VirtualCursor& cursor = cursor_of(base);
    return guarded(*cursor.definition, [&] { cursor.has_row = cursor.rows->next(); });
  };
  module.xEof = [](sqlite3_vtab_cursor* base) { return cursor_of(base).has_row ? 0 : 1; };
  module.xColumn = column_value;
  module.xRowid = [](sqlite3_vtab_cursor* base, sqlite3_int64* id) {
    *id = cursor_of(base).rows->row_id();
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

int create_table(sqlite3* connection, TableDefinition& table) {
  static const sqlite3_module module = make_module();
  const std::string module_name = "wavelens_" + table.name;
  const int status = sqlite3_create_module(connection, module_name.c_str(), &module, &table);
  if (status != SQLITE_OK) return status;
  const std::string statement = fmt::format("CREATE VIRTUAL TABLE {} USING {}", table.name, module_name);
  return sqlite3_exec(connection, statement.c_str(), nullptr, nullptr, nullptr);
}

}  // namespace wavelens::analysis::sql
