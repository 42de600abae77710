// The functions of CUPTI and the driver that only measuring needs. Each is looked up when it is first called,
// so a library that lacks one still serves for tracing.
#pragma once

#include <cupti.h>

#include <atomic>

namespace wavelens::cuda {

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit void* cupti_library;
extern constinit void* driver_library;
// NOLINTEND(bugprone-dynamic-static-initializers)

// Also loads the libraries that CUPTI's counters need from beside it, for those on the path may not match.
void use_libraries(void* cupti, void* driver);

struct Outcome {
  const char* call = "";
  CUptiResult result = CUPTI_SUCCESS;
  bool is_missing = false;

  explicit operator bool() const { return result == CUPTI_SUCCESS; }
  const char* error() const;
  const char* remedy() const;
};

constexpr Outcome kNoMemory{"malloc", CUPTI_ERROR_OUT_OF_MEMORY};

void* find_function(std::atomic<void*>& known, void* library, const char* name);

#define WAVELENS_FUNCTION(library, function)                                                  \
  [] {                                                                                        \
    static constinit std::atomic<void*> known = nullptr;                                      \
    return reinterpret_cast<decltype(&(function))>(find_function(known, library, #function)); \
  }()

template <class Function, class... Arguments>
Outcome outcome_of(const char* name, Function function, Arguments... arguments) {
  return function == nullptr ? Outcome{name, CUPTI_ERROR_NOT_SUPPORTED, true}
                             : Outcome{name, function(arguments...)};
}

#define WAVELENS_CUPTI(function, ...) \
  outcome_of(#function, WAVELENS_FUNCTION(cupti_library, function), __VA_ARGS__)

// The parameters of a call, with their size filled in.
#define WAVELENS_PARAMS(type, ...)                              \
  type {                                                        \
    .structSize = type##_STRUCT_SIZE __VA_OPT__(, ) __VA_ARGS__ \
  }

// Makes a context the calling thread's for a while.
class InContext {
 public:
  explicit InContext(CUcontext context);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();

 private:
  CUcontext former_ = nullptr;
  bool is_changed_ = false;
};

}  // namespace wavelens::cuda
