// From a symbol to the one name that its function has everywhere.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavelens::binary {

enum class Language { kUnknown, kCpp, kFortran, kOther };

bool is_mangled(std::string_view symbol);

// "f" for the pieces and specialised copies that compilers make of it, such as "f.isra.0.cold".
std::string_view without_clone_suffixes(std::string_view symbol);

// Demangled, and without clone suffixes. Fortran's trailing underscore goes only if the language is Fortran.
std::string function_name(std::string_view symbol, Language language);

// Whether the name would differ if the language were Fortran.
bool depends_on_language(std::string_view symbol);

// Fortran if a binary's own sources, as its symbol table lists them, all are; otherwise unknown.
Language language_of_sources(const std::vector<std::string_view>& file_names);

}  // namespace wavelens::binary
