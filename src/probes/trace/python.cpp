// Traces Python functions through the interpreter's own interfaces: sys.monitoring since 3.12, and a profile
// function before. An audit hook, which may be added before the interpreter starts, gives the moment to
// install them.

#include <algorithm>
#include <string_view>

#include "probes/trace/tracer.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::trace {
namespace {

using Object = void*;
using ProfileFunction = int (*)(Object, Object frame, int what, Object);
using AuditHook = int (*)(const char* event, Object, void*);

// PyMethodDef.
struct Method {
  static constexpr int kFastCall = 0x80;
  const char* name;
  Object (*function)(Object, const Object* arguments, long count);
  int flags = kFastCall;
  const char* documentation = nullptr;
};

// PyMemAllocatorEx.
struct Allocator {
  void* context;
  void* (*allocate)(void* context, size_t size);
  void* others[3];
};

struct Api {
  void** runtime;
  void (*get_allocator)(int domain, Allocator*);
  void (*set_allocator)(int domain, const Allocator*);
  int (*add_audit_hook)(AuditHook, void*);
  int (*is_initialized)();
  Object (*from_sys)(const char*);
  Object (*item_of)(Object, const char*);
  Object (*attribute_of)(Object, const char*);
  Object (*call_method)(Object, const char*, const char* format, ...);
  Object (*make_function)(Method*, Object, Object);
  long (*to_number)(Object);
  void (*keep)(Object);
  void (*release)(Object);
  void (*clear_error)();
  void (*set_profile)(ProfileFunction, Object);
  Object (*code_of_frame)(Object);
  long (*reserve_extra)(void (*)(void*));
  int (*get_extra)(Object, long, void**);
  int (*set_extra)(Object, long, void*);
  Object none;
};

Api api;
std::span<void*> runtime_words;  // from _PyRuntime to the end of its segment
unsigned version = 0;
bool is_interpreter_patched = false;
thread_local bool is_profiling = false;
long extra_index = -1;
Object thread_starter = nullptr;
Object disable = nullptr;  // what a monitoring callback returns so as to hear no more of that place

bool find_api(const runtime::DynamicObject& python) {
  bool has_all = true;
  const auto find = [&]<class Pointer>(Pointer& pointer, std::string_view name, std::string_view older = {}) {
    pointer = reinterpret_cast<Pointer>(python.find(version >= 12 || older.empty() ? name : older));
    has_all = has_all && pointer != nullptr;
  };
  find(api.runtime, "_PyRuntime");
  find(api.get_allocator, "PyMem_GetAllocator");
  find(api.set_allocator, "PyMem_SetAllocator");
  find(api.add_audit_hook, "PySys_AddAuditHook");
  find(api.is_initialized, "Py_IsInitialized");
  find(api.from_sys, "PySys_GetObject");
  find(api.item_of, "PyDict_GetItemString");
  find(api.attribute_of, "PyObject_GetAttrString");
  find(api.call_method, "PyObject_CallMethod");
  find(api.make_function, "PyCFunction_NewEx");
  find(api.to_number, "PyLong_AsLong");
  find(api.keep, "Py_IncRef");
  find(api.release, "Py_DecRef");
  find(api.clear_error, "PyErr_Clear");
  find(api.set_profile, "PyEval_SetProfile");
  find(api.code_of_frame, "PyFrame_GetCode");
  find(api.reserve_extra, "PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex");
  find(api.get_extra, "PyUnstable_Code_GetExtra", "_PyCode_GetExtra");
  find(api.set_extra, "PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
  find(api.none, "_Py_NoneStruct");
  const Elf64_Phdr* data = python.segment_at(PT_LOAD, reinterpret_cast<uintptr_t>(api.runtime));
  if (data != nullptr)
    runtime_words = {api.runtime,
                     reinterpret_cast<void**>((python.bias + data->p_vaddr + data->p_memsz) & ~uint64_t{7})};
  return has_all;
}

Object kept(Object object) {
  api.keep(object);
  return object;
}

// A code object keeps its number, plus one. Without a GIL, two threads could both grow the place for that.
uint32_t number_of(Object code) {
  static constinit std::atomic<bool> is_growing;
  void* stored = nullptr;
  api.get_extra(code, extra_index, &stored);
  if (stored != nullptr) return static_cast<uint32_t>(reinterpret_cast<uint64_t>(stored) - 1);
  const uint32_t number = host().ask_for_number(code);
  if (is_growing.exchange(true)) return number;
  api.set_extra(code, extra_index, reinterpret_cast<void*>(uint64_t{number} + 1));
  is_growing = false;
  return number;
}

// These return whether the function is traced.
bool enter(Object code) {
  const uint32_t number = number_of(code);
  if (number != 0)
    write_entry(is_interpreter_patched ? ring::CallStep::kApartEnter : ring::CallStep::kLooseEnter, number,
                0);
  return number != 0;
}

bool leave(Object code) {
  const uint32_t number = number_of(code);
  if (number != 0)
    write_exit(is_interpreter_patched ? ring::CallStep::kApartExit : ring::CallStep::kHookExit, number, 0);
  return number != 0;
}

template <bool (*kWrite)(Object), bool kMayDisable>
Object on_event(Object, const Object* arguments, long) {
  return kept(!kWrite(arguments[0]) && kMayDisable ? disable : api.none);
}

// Releases a result, and returns whether there was one.
bool succeeded(Object result) {
  api.release(result);
  return result != nullptr;
}

// Each is named as its event.
constinit Method callbacks[] = {{"PY_START", on_event<enter, true>},  {"PY_RESUME", on_event<enter, true>},
                                {"PY_THROW", on_event<enter, false>}, {"PY_RETURN", on_event<leave, true>},
                                {"PY_YIELD", on_event<leave, true>},  {"PY_UNWIND", on_event<leave, false>}};

bool start_monitoring() {
  constexpr int kTool = 4;  // those up to 2, and 5, have customary owners
  Object monitoring = api.from_sys("monitoring");
  Object events = monitoring == nullptr ? nullptr : api.attribute_of(monitoring, "events");
  if (events == nullptr || (disable = api.attribute_of(monitoring, "DISABLE")) == nullptr ||
      !succeeded(api.call_method(monitoring, "use_tool_id", "is", kTool, "wavelens")))
    return false;
  long all = 0;
  for (Method& callback : callbacks) {
    Object event = api.attribute_of(events, callback.name);
    if (event == nullptr) return false;
    all |= api.to_number(event);
    if (!succeeded(api.call_method(monitoring, "register_callback", "iNN", kTool, event,
                                   api.make_function(&callback, nullptr, nullptr))))
      return false;
  }
  return succeeded(api.call_method(monitoring, "set_events", "il", kTool, all));
}

void follow_new_threads();

int on_profile_event(Object, Object frame, int what, Object argument) {
  constexpr int kCall = 0;
  constexpr int kReturn = 3;
  constexpr int kNativeCall = 4;
  if (what == kNativeCall && argument == thread_starter) follow_new_threads();
  if (what != kCall && what != kReturn) return 0;
  Object code = api.code_of_frame(frame);
  what == kCall ? enter(code) : leave(code);
  api.release(code);
  return 0;
}

void profile_this_thread() {
  api.set_profile(on_profile_event, nullptr);
  is_profiling = true;
}

// A new thread's profile function, until its first call.
Object adopt_thread(Object, const Object* arguments, long) {
  profile_this_thread();
  on_profile_event(nullptr, arguments[0], 0, nullptr);
  return kept(api.none);
}

void follow_new_threads() {
  static constinit Method adopter{"wavelens_adopt_thread", adopt_thread};
  Object threading = api.item_of(api.from_sys("modules"), "threading");
  Object present = threading == nullptr ? nullptr : api.call_method(threading, "getprofile", nullptr);
  if (present == api.none)
    succeeded(api.call_method(threading, "setprofile", "N", api.make_function(&adopter, nullptr, nullptr)));
  api.release(present);
  api.clear_error();
}

int notice_other_profiler(const char* event, Object, void*) {
  if (event == std::string_view("sys.setprofile") && std::exchange(is_profiling, false))
    count_mishap(ring::Mishap::kPythonUntraced);
  return 0;
}

bool start_profiling() {
  profile_this_thread();
  api.add_audit_hook(notice_other_profiler, nullptr);
  Object module = api.item_of(api.from_sys("modules"), "_thread");
  return module != nullptr && (thread_starter = api.attribute_of(module, "start_new_thread")) != nullptr;
}

// The interpreter frees its audit hooks with the allocator that it has at its end, which under -X dev is not
// the one from before its start. So this link of their list is ours, and is taken out again. Its first word
// is the next.
void* first_hook_link[8];

void** head_of_hooks() {
  const auto found = std::ranges::find(runtime_words, static_cast<void*>(first_hook_link));
  return found == runtime_words.end() ? nullptr : &*found;
}

int await_start(const char* event, Object, void*) {
  static bool has_started = false;
  const bool is_ending = event == std::string_view("cpython._PySys_ClearAuditHooks");
  if (!is_ending && api.is_initialized() == 0) return 0;
  if (void** head = head_of_hooks()) *head = first_hook_link[0];
  if (std::exchange(has_started, true)) return 0;
  if (is_ending) return 0;
  extra_index = api.reserve_extra(nullptr);
  if (extra_index < 0 || !(version >= 12 ? start_monitoring() : start_profiling()))
    count_mishap(ring::Mishap::kPythonUntraced);
  api.clear_error();
  return 0;
}

// Unless the tracer has come late, with an extension, the interpreter has run no code and has no other hook.
void add_first_hook() {
  constexpr int kRawDomain = 0;
  if (api.is_initialized() != 0) return;
  Allocator usual{};
  api.get_allocator(kRawDomain, &usual);
  Allocator lender = usual;
  lender.allocate = [](void*, size_t) -> void* { return first_hook_link; };
  api.set_allocator(kRawDomain, &lender);
  api.add_audit_hook(await_start, nullptr);
  api.set_allocator(kRawDomain, &usual);
}

}  // namespace

void notice_python(const LoadedObject& object, bool has_traced_functions) {
  if (version != 0 || (version = host().python_version_of(object)) == 0) return;
  is_interpreter_patched = has_traced_functions;
  if (find_api({object.bias, object.name, object.segments})) return add_first_hook();
  count_mishap(ring::Mishap::kPythonUntraced);
}

}  // namespace wavelens::trace
