#include "record/causal/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/edit_distance.hpp"
#include "base/text.hpp"
#include "binary/patch/function_list.hpp"

namespace wavelens::record {
namespace {

bool is_system_file(const std::string& path) {
  static const Pattern kSystem("^/usr/(include|lib(64)?)/|/include/c\\+\\+/|^/rustc/", "");
  return kSystem.is_in(path);
}

// The API is compiled into the program, but is not the user's to speed up.
bool is_own_code(const std::string& function, const std::string& file) {
  static const Pattern kFile("(^|/)wavelens/(wavelens\\.(h|hpp|f90)|_[a-z_]*\\.py)$", "");
  static const Pattern kFunction("^(wavelens_(progress|latency_(begin|end))$|wavelens::api_|__wavelens_MOD_)",
                                 "");
  return kFile.is_in(file) || kFunction.is_in(function);
}

bool is_launcher_program(const std::string& path) {
  static const Pattern kLauncher(
      "/bin/(env|(ba|da|z)?sh|nice|time|timeout|setsid|stdbuf|taskset|numactl|srun|orte(run|d)|prte(run|d)?|"
      "mpi(run|exec)[^/]*|hydra_pmi_proxy)$",
      "");
  return kLauncher.is_in(path);
}

// A C++ function also goes by its name without parameters.
bool admits_function(const NameFilter& filter, const std::string& name) {
  if (filter.is_empty()) return true;
  const std::string bare = binary::bare_name(name);
  return (filter.includes(name) || filter.includes(bare)) && !filter.excludes(name) && !filter.excludes(bare);
}

bool is_near(const Pattern& pattern, std::string_view bare) {
  std::string typed = pattern.text();
  std::erase_if(typed,
                [](unsigned char letter) { return !std::isalnum(letter) && letter != '_' && letter != ':'; });
  return distance_if_near(typed, bare).has_value();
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
  return kSystem.is_in(path) || is_launcher_program(path);
}

bool admits_module(const ScopeOptions& scope, const std::string& path) {
  return scope.modules.admits(path) &&
         (!scope.modules.included.empty() || asks_for_code_by_name(scope) || !is_system_module(path));
}

// A Python file is its own module, so --module may have asked for it.
bool admits_frame(const ScopeOptions& scope, const std::string& function, const std::string& file) {
  const bool is_asked_for =
      asks_for_code_by_name(scope) || (!scope.modules.included.empty() && scope.modules.includes(file));
  return admits_function(scope.functions, function) && !is_own_code(function, file) &&
         scope.files.admits(file) && (is_asked_for || !is_system_file(file));
}

std::string near_names_text(const ScopeOptions& scope, const std::set<std::string>& functions) {
  constexpr size_t kMostNames = 4;
  std::set<std::string> near;
  for (const std::string& function : functions) {
    if (function.empty() || near.size() == kMostNames || admits_function(scope.functions, function)) continue;
    const std::string bare = binary::bare_name(function);
    if (std::ranges::any_of(scope.functions.included, [&](const Pattern& one) { return is_near(one, bare); }))
      near.insert(bare);
  }
  std::string text;
  for (const std::string& name : near) text += (text.empty() ? "Near names: " : ", ") + name;
  return text.empty() ? text : text + ". ";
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
