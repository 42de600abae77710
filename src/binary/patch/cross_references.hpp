#pragma once

#include <span>
#include <vector>

#include "binary/code/function_code.hpp"
#include "binary/patch/function_list.hpp"

namespace wavelens::binary {

// Where a module's code and data lead to, as far as that bears on the beginnings of its functions.
class CrossReferences {
 public:
  struct Reference {
    uint64_t target = 0;
    uint64_t source = 0;      // 0 for a pointer in data
    Flow flow = Flow::kNext;  // kNext for such a pointer
  };

  CrossReferences(const ElfFile& binary, const std::vector<ListedFunction>& functions);

  // By target. Jumps within a function are left out, unless they lead to its first bytes.
  std::span<const Reference> into(Range range) const;

 private:
  void add_code(std::string_view bytes, uint64_t start);
  void add_pointers(const ElfFile& binary);

  std::vector<Reference> references_;
};

}  // namespace wavelens::binary
