// libotf2, which is opened only when an archive is written. Sources use it only under WAVELENS_HAS_OTF2.
#pragma once

#include <otf2/otf2.h>

#include <string>

// Calls the function OTF2_<name> of the library, with the types of its header.
#define WAVELENS_OTF2(name) ::wavelens::exporters::otf2::function<decltype(OTF2_##name)>("OTF2_" #name)

namespace wavelens::exporters::otf2 {

// Throws Error if the library or the function is missing. `name` must be a literal.
void* find_function(const char* name);

template <class Function>
Function* function(const char* name) {
  return reinterpret_cast<Function*>(find_function(name));
}

// Throws Error if a call has failed, this one or any before it.
void check(OTF2_ErrorCode status);

template <class Handle>
Handle* checked(Handle* handle) {
  check(handle == nullptr ? OTF2_ERROR_INVALID : OTF2_SUCCESS);
  return handle;
}

// Ready for events and definitions. One that fails is not closed, which would only write more of it.
OTF2_Archive* open_archive(const std::string& directory, const std::string& name);

}  // namespace wavelens::exporters::otf2
