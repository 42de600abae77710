#include "binary/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace wavelens::binary {

std::string demangle(std::string_view name) {
  std::string text(name);
  if (!name.starts_with("_Z")) return text;
  const std::unique_ptr<char, decltype(&free)> result(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), free);
  return result ? result.get() : text;
}

}  // namespace wavelens::binary
