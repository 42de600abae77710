#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavelens {

// Valid UTF-8: each byte that is not part of a valid sequence becomes the text \xNN.
std::string valid_utf8(std::string_view text);

// As valid_utf8, with control characters also spelled \xNN, so that it is safe on a terminal.
std::string printable(std::string_view text);

// One word that a POSIX shell reads back as `text`.
std::string shell_quoted(std::string_view text);

std::string to_hex(std::string_view bytes);

// Without spaces, tabs and carriage returns at either end.
std::string_view trimmed(std::string_view text);

// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

// Three significant digits and a unit: "1.25 s", "340 µs"; "12.5 MB".
std::string human_duration(int64_t nanoseconds);
std::string human_bytes(uint64_t bytes);

// "1 thread", "2 threads". `plural` is for nouns that do not just take an s.
std::string counted(uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace wavelens
