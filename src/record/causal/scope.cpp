#include "record/causal/scope.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"

namespace wavelens::record {
namespace {

bool is_system_file(const std::string& path) {
  static const Pattern kSystem("^/usr/(include|lib(64)?)/|/include/c\\+\\+/|^/rustc/", "");
  return kSystem.is_in(path);
}

bool asks_for_code_by_name(const ScopeOptions& scope) {
  return !scope.functions.included.empty() || !scope.files.included.empty();
}

void add_options(std::set<std::string>& options, const NameFilter& filter, std::string_view name) {
  for (const Pattern& pattern : filter.included)
    options.insert(fmt::format(" --{} {}", name, shell_quoted(pattern.text())));
  for (const Pattern& pattern : filter.excluded)
    options.insert(fmt::format(" --exclude-{} {}", name, shell_quoted(pattern.text())));
}

}  // namespace

bool is_system_module(const std::string& path) {
  static const Pattern kSystem(
      "^(/usr)?/lib(64)?/|^[[<]|-packages/|/lib(64)?/python3|/(lib)?python[0-9.tdm]*(\\.so[0-9.]*)?$|"
      "/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|stdc\\+\\+|c\\+\\+|gcc_s|gfortran|gomp|omp|iomp5))[-.][^/]*$",
      "");
  return kSystem.is_in(path);
}

bool admits_module(const ScopeOptions& scope, const std::string& path) {
  return scope.modules.admits(path) &&
         (!scope.modules.included.empty() || asks_for_code_by_name(scope) || !is_system_module(path));
}

// A Python file is its own module, so --module may have asked for it.
bool admits_frame(const ScopeOptions& scope, const std::string& function, const std::string& file) {
  const bool is_asked_for =
      asks_for_code_by_name(scope) || (!scope.modules.included.empty() && scope.modules.includes(file));
  return scope.functions.admits(function) && scope.files.admits(file) &&
         (is_asked_for || !is_system_file(file));
}

bool is_narrowed(const ScopeOptions& scope) {
  return !scope.functions.is_empty() || !scope.modules.is_empty() || !scope.files.is_empty();
}

std::string scope_text(const ScopeOptions& scope) {
  std::set<std::string> options;
  add_options(options, scope.functions, "function");
  add_options(options, scope.modules, "module");
  add_options(options, scope.files, "file");
  std::string text = scope.is_by_line ? "--by line" : "--by function";
  for (const std::string& option : options) text += option;
  return text;
}

}  // namespace wavelens::record
