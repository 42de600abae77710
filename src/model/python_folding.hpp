// What tells Python's own machinery from the program.
#pragma once

#include <string>
#include <string_view>

namespace wavelens::model {

// Whether a native function only runs Python code, so that its time is better shown in the Python line.
bool is_interpreter_function(std::string_view module, std::string_view function);

// Short, and yet enough to tell one package's __init__.py from another's.
std::string_view python_module_name(std::string_view path);

}  // namespace wavelens::model
