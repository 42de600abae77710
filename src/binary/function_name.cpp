#include "binary/function_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/file.hpp"
#include "binary/demangle.hpp"

namespace wavelens::binary {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_among(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == npos;
}

// Most need their number, for Go has functions such as "runtime.clone".
bool is_clone_kind(std::string_view word, bool is_numbered) {
  return is_among(word, {"cold", "localalias"}) ||
         (is_numbered && is_among(word, {"part", "isra", "constprop", "llvm", "lto_priv", "clone",
                                         "specialized", "__uniq", "__part"}));
}

bool is_fortran_external(std::string_view name) {
  return name == "MAIN__" || (name.size() > 1 && name.back() == '_' && name.front() != '_' &&
                              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == npos);
}

// Intel's and the older flang's "module_mp_procedure_", or "procedure_".
std::string fortran_external(std::string_view name) {
  if (name == "MAIN__") return "MAIN";
  name.remove_suffix(1);
  const size_t split = name.find("_mp_");
  return split == npos ? std::string(name)
                       : fmt::format("{}::{}", name.substr(0, split), name.substr(split + 4));
}

}  // namespace

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R") || symbol.starts_with("_Q") ||
         (symbol.starts_with("__") && symbol.find("_MOD_") != npos);
}

std::string_view without_clone_suffixes(std::string_view symbol) {
  std::string_view kept = symbol;
  // A number goes with the word before it: ".part.0" is a clone's, and "._omp_fn.0" is a function of its own.
  for (size_t dot = 0; (dot = symbol.rfind('.')) != npos && dot != 0; symbol = symbol.substr(0, dot)) {
    const std::string_view last = symbol.substr(dot + 1);
    if (is_clone_kind(last, symbol.size() < kept.size()) || (is_number(last) && symbol.find('.') == dot)) {
      kept = symbol.substr(0, dot);
    } else if (!is_number(last)) {
      break;
    }
  }
  return kept;
}

std::string function_name(std::string_view symbol, Language language) {
  symbol = without_clone_suffixes(symbol);
  const std::string_view stem = symbol.substr(0, symbol.find('.'));
  if (language != Language::kFortran || !is_fortran_external(stem)) return demangle(symbol);
  return fortran_external(stem).append(symbol.substr(stem.size()));
}

bool depends_on_language(std::string_view symbol) {
  return is_fortran_external(symbol.substr(0, symbol.find('.')));
}

Language language_of_sources(const std::vector<std::string_view>& file_names) {
  Language language = Language::kUnknown;
  for (const std::string_view name : file_names) {
    std::string extension(name.substr(name.rfind('.') + 1));
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const bool is_start_up_code =
        is_among(base_name(name), {"crtstuff.c", "elf-init.c", "init.c", "abi-note.c"});
    if (is_among(extension, {"f", "for", "ftn", "f77", "f90", "f95", "f03", "f08"})) {
      language = Language::kFortran;
    } else if (!name.empty() && extension != "o" && !is_start_up_code) {
      return Language::kUnknown;
    }
  }
  return language;
}

}  // namespace wavelens::binary
