#pragma once

#include <dlfcn.h>

namespace wavelens::record {

// A library that is opened when first needed, and stays. Loading either of those that name events takes
// longer than recording a short command.
class LoadedLibrary {
 public:
  explicit LoadedLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {}

  template <class Function>
  Function* find(const char* name) {
    void* address = handle_ == nullptr ? nullptr : dlsym(handle_, name);
    is_whole_ = is_whole_ && address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  // Whether every function was found.
  bool is_whole() const { return is_whole_; }

 private:
  void* handle_;
  bool is_whole_ = true;
};

}  // namespace wavelens::record
