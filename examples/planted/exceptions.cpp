// Learns that a field is empty by catching an exception. The twin looks first.
#include <stdexcept>
#include <string>
#include <vector>

#include "planted.h"

constexpr int kFields = 1200000;

__attribute__((noinline)) static uint64_t read_field(const std::string& field) {
  try {
    return std::stoul(field);  // planted
  } catch (const std::invalid_argument&) {
    return 0;
  }
}

int main(int argc, char** argv) {
  const bool looks_first = is_fixed(argc, argv);
  const std::vector<std::string> fields = {"17", "", "4096", "23"};
  uint64_t state = 1;
  for (int i = 0; i < kFields; ++i) {
    const std::string& field = fields[i % fields.size()];
    if (!looks_first || !field.empty()) state += read_field(field);
  }
  STIR(state, 50000000);
  return finish(state);
}
