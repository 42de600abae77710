// The copy of a program or library that starts its own recorder. All of the original stays where it is, in
// the file and in memory, so its build id, symbols and debug files still hold. Three segments follow it.
#pragma once

#include <string>
#include <vector>

#include "binary/instrument/original.hpp"

namespace wavelens::binary {

// `stub_path` is of libwavelens_stub.so, and `command` the recorder's: see format/instrument.hpp. `out` must
// be an empty file. Returns 0 or the errno of writing. Throws Error.
[[nodiscard]] int write_instrumented_copy(const Original& original, const std::string& stub_path,
                                          const std::vector<std::string>& command, int out);

// What such a copy was given. Empty for any other file.
std::vector<std::string> embedded_command(int fd);

}  // namespace wavelens::binary
