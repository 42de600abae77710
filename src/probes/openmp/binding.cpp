// Puts the wrappers between each copy of libgomp and its callers, by changing the imports that lead to it.
// Those that lead to a runtime with OMPT stay, so a program from GCC that runs on one is counted once.

#include <link.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/processor.hpp"
#include "probes/gpu/loaded_code.hpp"
#include "probes/openmp/gomp.hpp"
#include "probes/openmp/output.hpp"
#include "runtime/dynamic_section.hpp"

namespace wavelens::openmp {
namespace {

using runtime::DynamicObject;

constexpr std::string_view kUseLlvm = "Run it on LLVM's runtime, with LD_PRELOAD=libomp.so.5.";

// The loader's lock is held or the program has not begun, so no object comes or goes while this file works.
template <class Visit>
void for_each_object(Visit visit) {
  const auto call = [](dl_phdr_info* info, size_t, void* data) {
    (*static_cast<Visit*>(data))(
        DynamicObject{info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}});
    return 0;
  };
  dl_iterate_phdr(call, &visit);
}

bool contains(const DynamicObject& object, const void* address) {
  return object.segment_at(PT_LOAD, reinterpret_cast<uintptr_t>(address)) != nullptr;
}

bool has_ompt(const DynamicObject& object) {
  return object.find("__kmpc_fork_call") != nullptr;
}

// By the number of its set of wrappers, each copy's GOMP_parallel.
constinit void* known_copies[kMostCopies] = {};

void forget_unloaded_copies() {
  for (void*& known : known_copies) {
    bool is_loaded = false;
    if (known != nullptr)
      for_each_object(
          [&](const DynamicObject& object) { is_loaded |= object.find("GOMP_parallel") == known; });
    if (!is_loaded) known = nullptr;
  }
}

// Returns whether the object is a copy of libgomp. One that lies where an unloaded one did takes its set.
bool adopt(const DynamicObject& object) {
  void* parallel = object.find("GOMP_parallel");
  void* team_size = object.find("omp_get_num_threads");
  if (parallel == nullptr || team_size == nullptr || has_ompt(object)) return false;
  forget_unloaded_copies();
  void** place = std::find(std::begin(known_copies), std::end(known_copies), parallel);
  if (place == std::end(known_copies)) place = std::find(std::begin(known_copies), place, nullptr);
  if (place == std::end(known_copies)) {
    output.report("a copy of libgomp was only sampled, because the process has more than eight",
                  "Load fewer libraries that bring their own.");
    return false;
  }
  *place = parallel;
  begin_copy(place - known_copies, reinterpret_cast<int (*)()>(team_size));
  return true;
}

// kMostCopies if it is in none.
size_t copy_with(const void* function) {
  size_t copy = kMostCopies;
  for_each_object([&](const DynamicObject& object) {
    if (void* parallel = contains(object, function) ? object.find("GOMP_parallel") : nullptr)
      copy = std::find(std::begin(known_copies), std::end(known_copies), parallel) - known_copies;
  });
  return copy;
}

// libgomp has two versions of each function for locks. The hidden one is for code from a GCC before 4.4.
void* find_default_version(const DynamicObject& object, const char* name) {
  constexpr Elf64_Half kHidden = 0x8000;
  const auto* versions = object.dynamic_table<Elf64_Half>(DT_VERSYM);
  const auto* table = object.dynamic_table<uint32_t>(DT_GNU_HASH);
  void* any = object.find(name);
  if (any == nullptr || versions == nullptr || std::strstr(name, "_lock") == nullptr) return any;
  if (table == nullptr) return nullptr;
  const auto* symbols = object.dynamic_table<Elf64_Sym>(DT_SYMTAB);
  const char* names = object.dynamic_table<char>(DT_STRTAB);
  const uint32_t* buckets = table + 4 + 2 * size_t{table[2]};
  const uint32_t* links = buckets + table[0];
  const uint32_t last_chain = *std::max_element(buckets, links);
  for (uint32_t i = table[1];; ++i) {
    if ((versions[i] & kHidden) == 0 && std::strcmp(names + symbols[i].st_name, name) == 0)
      return reinterpret_cast<void*>(object.bias + symbols[i].st_value);
    if (i >= last_chain && (links[i - table[1]] & 1) != 0) return nullptr;
  }
}

// For an import that the loader has left until its first use. Null unless it is certain, since a program that
// mixed two runtimes' functions would go wrong.
void* future_target(const DynamicObject& caller, const char* name, bool& is_in_doubt) {
  DynamicObject last;
  size_t count = 0;
  for_each_object([&](const DynamicObject& object) {
    void* function = object.find(name);
    count += function != nullptr ? 1 : 0;
    if (function != nullptr) last = object;
  });
  void* global = dlsym(RTLD_DEFAULT, name);
  const bool is_program = caller.path[0] == 0;  // a library may have been loaded with RTLD_DEEPBIND
  if (global != nullptr && (count == 1 || is_program || copy_with(global) == kMostCopies)) return global;
  is_in_doubt |= count > 1 && is_wrapped(name);
  return count == 1 ? find_default_version(last, name) : nullptr;
}

// Before version 4.9, GCC opened a region with one call and closed it with another.
bool is_from_old_compiler(const DynamicObject& object) {
  bool is_old = false;
  object.for_each_import([&](const char* name, const Elf64_Rela&) {
    is_old |= name[0] == 'G' && std::string_view(name) == "GOMP_parallel_end";
  });
  return is_old;
}

// Lazy imports that get no wrapper are bound too, or a runtime that came later could take only those.
void bind_wrappers(const DynamicObject& object) {
  if (object.find("GOMP_parallel") != nullptr) return;
  if (is_from_old_compiler(object))
    return output.report("OpenMP code from a GCC before 4.9 was only sampled", kUseLlvm);
  bool is_in_doubt = false;
  bool was_refused = false;
  object.for_each_import([&](const char* name, const Elf64_Rela& relocation) {
    if (std::strncmp(name, "GOMP_", 5) != 0 && std::strncmp(name, "omp_", 4) != 0) return;
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type != processor::kCallSlotRelocation && type != processor::kAddressRelocation) return;
    auto** slot = reinterpret_cast<void**>(object.bias + relocation.r_offset);
    const bool is_lazy = type == processor::kCallSlotRelocation && contains(object, *slot);
    void* function = is_lazy ? future_target(object, name, is_in_doubt) : *slot;
    const size_t copy = function == nullptr ? kMostCopies : copy_with(function);
    if (copy == kMostCopies) return;
    void* wrapper = is_wrapped(name) ? wrap(copy, name, function) : nullptr;
    if (wrapper != nullptr || is_lazy)
      was_refused |= !gpu::overwrite(slot, wrapper != nullptr ? wrapper : function);
  });
  if (is_in_doubt) {
    output.report("a library's OpenMP regions were only sampled, because it could bind to several runtimes",
                  "Set LD_BIND_NOW=1.");
  }
  if (was_refused) {
    output.report("some OpenMP regions were only sampled, because their code's imports could not be changed",
                  "Link the program with -Wl,-z,norelro.");
  }
}

bool has_other_tool() {
  const char* libraries = std::getenv("OMP_TOOL_LIBRARIES");
  bool is_found = libraries != nullptr && std::strchr(libraries, ':') != nullptr;
  for_each_object([&](const DynamicObject& object) {
    is_found |= object.find("ompt_start_tool") != nullptr && !has_ompt(object) && !contains(object, &output);
  });
  return is_found;
}

bool are_tools_disabled() {
  const char* setting = std::getenv("OMP_TOOL");
  return setting != nullptr && strcasecmp(setting, "disabled") == 0;
}

// A library is initialised after those that it needs. One that does not name libgomp may have been before it.
void notice(const DynamicObject& object) {
  if (has_ompt(object)) {
    if (has_other_tool()) output.may_be_displaced = true;
  } else if (adopt(object)) {
    for_each_object(bind_wrappers);
  } else if (std::any_of(std::begin(known_copies), std::end(known_copies), [](void* copy) { return copy; })) {
    bind_wrappers(object);
  }
}

[[gnu::destructor]] void report_other_tool() {
  if (!output.may_be_displaced || output.has_started_ompt) return;
  output.report("any OpenMP regions were only sampled, because another OMPT tool came first",
                "Run without that tool to record them.");
}

}  // namespace
}  // namespace wavelens::openmp

// From the runtime, before the constructors of an OpenMP runtime and of each library after it.
extern "C" [[gnu::visibility("default")]] void wavelens_attach(const void* code) {
  using namespace wavelens::openmp;
  if (!output.connect() || are_tools_disabled()) return;
  DynamicObject found;
  for_each_object([&](const DynamicObject& object) {
    if (contains(object, code)) found = object;
  });
  if (found.path != nullptr) notice(found);
}
