#include "binary/rust_demangle.hpp"
#include "binary/scan.hpp"

namespace wavelens::binary {
namespace {

bool is_hash(std::string_view part) {
  return part.size() == 17 && part[0] == 'h' &&
         part.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

std::string take_character(std::string_view& part) {
  constexpr std::pair<std::string_view, const char*> kEscapes[] = {
      {"..", "::"},  {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"},
      {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","}};
  for (const auto& [escape, meaning] : kEscapes) {
    if (take_prefix(part, escape)) return meaning;
  }
  if (std::string_view rest = part; take_prefix(rest, "$u")) {
    const std::optional<uint64_t> code_point = take_number(rest, 16);
    if (code_point && take_prefix(rest, "$")) {
      part = rest;
      return utf8_of(*code_point);
    }
  }
  const char plain = part[0];
  part.remove_prefix(1);
  return {plain};
}

}  // namespace

std::optional<std::string> demangle_rust_legacy(std::string_view symbol) {
  const size_t hash = symbol.rfind("17h");
  if (hash == std::string_view::npos || !is_hash(symbol.substr(hash + 2, 17))) return std::nullopt;
  std::string_view suffix = symbol.substr(hash + 19);
  symbol = symbol.substr(0, hash);
  if (!take_prefix(symbol, "_ZN") || symbol.empty() || !take_prefix(suffix, "E")) return std::nullopt;
  if (!suffix.empty() && suffix[0] != '.') return std::nullopt;

  std::string name;
  while (!symbol.empty()) {
    const std::optional<uint64_t> size = take_number(symbol, 10);
    if (!size || *size > symbol.size()) return std::nullopt;
    std::string_view part = symbol.substr(0, *size);
    symbol.remove_prefix(*size);
    if (part.starts_with("_$")) part.remove_prefix(1);
    if (!name.empty()) name += "::";
    while (!part.empty()) name += take_character(part);
  }
  return name;
}

}  // namespace wavelens::binary
