#include "import/syntax/sqlite_image.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "import/syntax/decimal.hpp"

namespace wavelens::importers {
namespace {

constexpr std::string_view kMagic{"SQLite format 3\0", 16};
constexpr size_t kHeaderBytes = 100;
constexpr int kStepsPerCheck = 1 << 12;

// A file that was cut off is shown to SQLite at its full size, ending in zeros. Only the tables that reach
// into those then fail, and not the whole database.
struct Pages {
  explicit Pages(std::string_view bytes) : present(bytes), size(bytes.size()) {
    if (bytes.size() < kHeaderBytes) return;
    const auto big_endian = [&](size_t at, size_t count) {
      uint64_t number = 0;
      for (const char byte : bytes.substr(at, count)) number = number << 8 | static_cast<uint8_t>(byte);
      return number;
    };
    const uint64_t page_bytes = big_endian(16, 2) <= 1 ? 1 << 16 : big_endian(16, 2);
    present = bytes.substr(0, bytes.size() - bytes.size() % page_bytes);
    size = std::max<uint64_t>(present.size(), big_endian(28, 4) * page_bytes);
  }

  std::string_view present;
  uint64_t size;
};

struct OpenFile : sqlite3_file {
  const Pages* pages;
};

int read_pages(sqlite3_file* file, void* into, int count, sqlite3_int64 offset) {
  const std::string_view present = static_cast<OpenFile*>(file)->pages->present;
  std::memset(into, 0, count);
  if (static_cast<uint64_t>(offset) < present.size()) present.copy(static_cast<char*>(into), count, offset);
  return SQLITE_OK;
}

// As the file is immutable, SQLite looks for no journal.
constexpr sqlite3_io_methods kFileMethods{
    .iVersion = 1,
    .xClose = [](sqlite3_file*) { return SQLITE_OK; },
    .xRead = read_pages,
    .xWrite = [](sqlite3_file*, const void*, int, sqlite3_int64) { return SQLITE_READONLY; },
    .xTruncate = [](sqlite3_file*, sqlite3_int64) { return SQLITE_READONLY; },
    .xSync = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xFileSize =
        [](sqlite3_file* file, sqlite3_int64* size) {
          *size = static_cast<sqlite3_int64>(static_cast<OpenFile*>(file)->pages->size);
          return SQLITE_OK;
        },
    .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock =
        [](sqlite3_file*, int* is_locked) {
          *is_locked = 0;
          return SQLITE_OK;
        },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 512; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_IMMUTABLE; }};

sqlite3_vfs file_system_of(Pages& pages, const char* name) {
  return {
      .iVersion = 1,
      .szOsFile = sizeof(OpenFile),
      .mxPathname = 64,
      .zName = name,
      .pAppData = &pages,
      .xOpen =
          [](sqlite3_vfs* system, const char*, sqlite3_file* file, int flags, int* granted) {
            file->pMethods = nullptr;
            if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
            *static_cast<OpenFile*>(file) = {{&kFileMethods}, static_cast<const Pages*>(system->pAppData)};
            if (granted != nullptr) *granted = SQLITE_OPEN_READONLY;
            return SQLITE_OK;
          },
      .xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_READONLY; },
      .xAccess =
          [](sqlite3_vfs*, const char*, int, int* exists) {
            *exists = 0;
            return SQLITE_OK;
          },
      .xFullPathname =
          [](sqlite3_vfs*, const char* path, int size, char* full) {
            sqlite3_snprintf(size, full, "%s", path);
            return SQLITE_OK;
          }};
}

std::string quoted(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace

struct SqliteImage::State {
  explicit State(const Input& input) : content(input) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    sqlite3_close(database);
    sqlite3_vfs_unregister(&file_system);
  }

  Content content;
  Pages pages{content.bytes()};
  std::string name = fmt::format("wavelens-{}", static_cast<const void*>(this));
  sqlite3_vfs file_system = file_system_of(pages, name.c_str());
  sqlite3* database = nullptr;
  int64_t checks_left = static_cast<int64_t>(pages.present.size() * kMostStepsPerByte / kStepsPerCheck);
};

bool SqliteImage::starts(std::string_view head) {
  return head.starts_with(kMagic);
}

SqliteImage::SqliteImage(const Input& input) : state_(std::make_unique<State>(input)) {
  sqlite3*& database = state_->database;
  sqlite3_vfs_register(&state_->file_system, 0);
  if (sqlite3_open_v2("image", &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, state_->name.c_str()) !=
      SQLITE_OK)
    fail();
  sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
    sqlite3_db_config(database, feature, 0, nullptr);
  sqlite3_drop_modules(database, nullptr);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kLongestValue);
  sqlite3_progress_handler(
      database, kStepsPerCheck,
      [](void* left) { return static_cast<int>(--*static_cast<int64_t*>(left) < 0); }, &state_->checks_left);
  Rows(*this, "PRAGMA cell_size_check = ON").next();
  for (Rows rows(*this, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"); rows.next();)
    tables_.emplace_back(rows.text(0));
  std::sort(tables_.begin(), tables_.end());
  tables_.erase(std::unique(tables_.begin(), tables_.end()), tables_.end());
}

SqliteImage::~SqliteImage() = default;

bool SqliteImage::is_cut_off() const {
  return state_->content.is_cut_off() || state_->pages.present.size() < state_->pages.size ||
         state_->pages.present.empty();
}

void SqliteImage::fail() const {
  if (is_cut_off()) throw Damage(fmt::format("is cut off at byte {}", state_->content.bytes().size()));
  throw Damage(
      fmt::format("is damaged ({})", printable(sqlite3_errmsg(state_->database))),
      "If this is a copy, copy it again. Otherwise the command '.recover' of sqlite3 may save more of it.");
}

SqliteImage::Rows SqliteImage::select(const std::string& table,
                                      const std::vector<std::string_view>& columns) const {
  if (!std::binary_search(tables_.begin(), tables_.end(), table)) return {*this, "SELECT 1 WHERE 0"};
  std::set<std::string, std::less<>> present;  // the pragma leaves out generated columns
  for (Rows rows(*this, fmt::format("PRAGMA table_info({})", quoted(table))); rows.next();)
    present.emplace(rows.text(1));
  std::string list;
  for (const std::string_view wanted : columns) {
    const std::string_view column = wanted.substr(0, wanted.find('.'));
    list += list.empty() ? "" : ", ";
    if (!present.contains(column)) {
      list += "NULL";
    } else if (column == wanted) {
      list += quoted(column);
    } else {
      list += fmt::format("CASE WHEN length({0}) > 2 AND json_valid({0}) THEN json_extract({0}, '${1}') END",
                          quoted(column), wanted.substr(column.size()));
    }
  }
  return {*this, fmt::format("SELECT {} FROM {} NOT INDEXED", list, quoted(table))};
}

SqliteImage::Rows::Rows(const SqliteImage& image, const std::string& sql)
    : image_(image), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(image.state_->database, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    image.fail();
  statement_.reset(statement);
}

bool SqliteImage::Rows::next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) image_.fail();
  return result == SQLITE_ROW;
}

std::optional<int64_t> SqliteImage::Rows::integer(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_INTEGER)
    return sqlite3_column_int64(statement_.get(), column);
  const std::optional<double> number = real(column);
  return number ? rounded(*number) : std::nullopt;
}

std::optional<double> SqliteImage::Rows::real(int column) const {
  const int type = sqlite3_column_type(statement_.get(), column);
  if (type == SQLITE_TEXT) return real_number(text(column));
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return std::nullopt;
  const double number = sqlite3_column_double(statement_.get(), column);
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string_view SqliteImage::Rows::text(int column) const {
  const auto* start = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  if (start == nullptr) return {};
  return {start, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

}  // namespace wavelens::importers
