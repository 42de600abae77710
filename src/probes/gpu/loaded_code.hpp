// For a vendor's library that offers no way in: changes the pointers through which it calls.
#pragma once

#include <string_view>

namespace wavelens::gpu {

// Stores a pointer, even in a page that the dynamic loader has made read-only. False if that is refused.
bool overwrite(void** place, void* value);

// Makes the library with this code, and no other, call `replacement` for a function that it imports.
bool redirect_import(const void* code, std::string_view name, void* replacement);

// A function of the library with this code, found without the loader. Null if it has none.
void* exported_by(const void* code, std::string_view name);
// Makes all other libraries, and dlsym, find `replacement` in place of such a function.
void redirect_export(const void* code, std::string_view name, void* replacement);

// Whether the text is among the constants of the library with this code.
bool has_constant(const void* code, std::string_view text);

// Makes dlclose leave the library with this code in place. Returns its handle, or null.
void* keep_loaded(const void* code);

}  // namespace wavelens::gpu
