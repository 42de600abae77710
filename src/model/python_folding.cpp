#include "model/python_folding.hpp"

#include <algorithm>

#include "base/file.hpp"

namespace wavelens::model {
namespace {

// python, python3.13t, libpython3.12.so.1.0 and the like.
bool is_interpreter_file(std::string_view name) {
  if (name.starts_with("libpython")) name = name.substr(3, name.find(".so") - 3);
  if (name.starts_with("platform-")) name.remove_prefix(sizeof "platform-" - 1);
  return name.starts_with("python") && name.find_first_not_of("0123456789.tdm", 6) == std::string_view::npos;
}

}  // namespace

// A program that links Python into itself has only the names to go by. Garbage collection stays in view,
// because it is no cost of the line that set it off.
bool is_interpreter_function(std::string_view module, std::string_view function) {
  if (function.starts_with("gc_collect_main") || function == "_PyGC_Collect" || function == "_start")
    return false;
  constexpr std::string_view kPrefixes[] = {"_PyEval_", "PyEval_", "_PyObject_", "PyObject_", "_PyFunction_"};
  return is_interpreter_file(module) ||
         std::any_of(std::begin(kPrefixes), std::end(kPrefixes),
                     [&](auto prefix) { return function.starts_with(prefix); });
}

std::string_view python_module_name(std::string_view path) {
  for (const std::string_view root : {"-packages/", "/lib/python3", "/lib64/python3"}) {
    const size_t at = path.rfind(root);
    const size_t slash = at == std::string_view::npos ? at : path.find('/', at + root.size() - 1);
    if (slash != std::string_view::npos) return path.substr(slash + 1);
  }
  const std::string_view name = base_name(path);
  if (!name.starts_with("__") || name.size() == path.size()) return name;
  const size_t folder = base_name(path.substr(0, path.size() - name.size() - 1)).size();
  return path.substr(path.size() - name.size() - 1 - folder);
}

}  // namespace wavelens::model
