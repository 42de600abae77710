#pragma once

#include <string>

namespace wavelens::binary {

// The GNU build id in lowercase hex or, if there is none, "x" and a hash of the file. Empty if the file is
// not ELF. It needs no section table, and leaves the descriptor's position alone.
std::string module_id(int fd);

// The GNU build id in lowercase hex. Empty if there is none.
std::string build_id(int fd);

}  // namespace wavelens::binary
