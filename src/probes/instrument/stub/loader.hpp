// The stub imports nothing, so that a file's symbols stay as they are. It finds what it needs in the loader's
// list of objects.
#pragma once

#include <link.h>

#include <string_view>

namespace wavelens::instrument {

class Loader {
 public:
  // From an address in its code.
  explicit Loader(const void* code);

  // False under any loader but glibc's, and in a program that runs with privileges.
  bool is_usable() const { return first_ != nullptr; }
  // The first definition among all that is loaded, or null.
  void* find(std::string_view name) const;

 private:
  const link_map* first_ = nullptr;
};

}  // namespace wavelens::instrument
