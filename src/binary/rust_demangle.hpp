// Rust's two manglings, spelled as its backtraces are: with no hashes and no crate disambiguators.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wavelens::binary {

// "_ZN...17h<hash>E". Empty for any other symbol, C++'s included.
std::optional<std::string> demangle_rust_legacy(std::string_view symbol);

// "_R...". Empty for any other symbol, and for the unstable constants that are not numbers.
std::optional<std::string> demangle_rust_v0(std::string_view symbol);

}  // namespace wavelens::binary
