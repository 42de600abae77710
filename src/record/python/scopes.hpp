#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens::record {

// The classes and functions of a Python file, by indentation. They give the qualified names that code objects
// lack before 3.11.
class PythonScopes {
 public:
  explicit PythonScopes(std::string_view source);

  std::string qualified_name(std::string_view name, uint32_t first_line) const;

 private:
  struct Scope {
    uint32_t first_line;
    uint32_t last_line;
    size_t indentation;
    std::string name;
    bool is_class;
  };

  std::vector<Scope> scopes_;  // an outer one before those in it
};

}  // namespace wavelens::record
