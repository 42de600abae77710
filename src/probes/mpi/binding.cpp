// Puts the wrappers between the MPI library and all that calls it.
//
// An import of MPI_X or PMPI_X is changed if it leads to the library itself. So a Fortran binding or another
// tool stays in front of the wrapper, each call passes one wrapper, and the probe defines no name that a
// program could come upon.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/processor.hpp"
#include "probes/gpu/containers.hpp"
#include "probes/gpu/loaded_code.hpp"
#include "probes/mpi/library.hpp"
#include "probes/mpi/output.hpp"
#include "probes/mpi/wrappers.hpp"

namespace wavelens::mpi {
namespace {

using runtime::DynamicObject;

struct Survey {
  gpu::Vector<DynamicObject> objects;  // the program first, and the newest last
  uint64_t loads = 0;                  // how many there have ever been
};

uint64_t seen_loads;
bool was_opened_late;  // the MPI library
bool has_any_caller;

// A library's constructors may run while this works, but the loader's lock is held or the program has not
// begun, so no object goes away.
Survey survey_objects() {
  Survey survey;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        auto& found = *static_cast<Survey*>(data);
        found.loads = info->dlpi_adds;
        if (found.loads == seen_loads) return 1;
        found.objects.push({info->dlpi_addr, info->dlpi_name, {info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      &survey);
  return survey;
}

bool is_named(const DynamicObject& object, std::string_view prefix) {
  const char* slash = std::strrchr(object.path, '/');
  return std::string_view(slash == nullptr ? object.path : slash + 1).starts_with(prefix);
}

bool is_program(const DynamicObject& object) {
  return object.path[0] == 0;
}

bool is_adopted(const DynamicObject& object) {
  return library.object.path != nullptr && object.segments.data() == library.object.segments.data() &&
         object.find("PMPI_Initialized") == reinterpret_cast<void*>(library.initialized);
}

// Tools and serial stubs define MPI_Init too, but have nothing behind it.
bool is_mpi_library(const DynamicObject& object) {
  return object.find("PMPI_Init") != nullptr ||
         (is_named(object, "libmpi.") && object.find("MPI_Init") != nullptr);
}

// OpenMPI's components, such as ROMIO, call MPI to do the work of a call that is recorded already.
bool is_part_of_mpi(const DynamicObject& object) {
  return is_named(object, "mca_") || is_named(object, "libmca_") || is_mpi_library(object);
}

// An address in it, if it only passes calls on: a language's binding, or a tool.
const void* binding_code(const DynamicObject& object) {
  if (is_program(object)) return nullptr;
  for (const char* name : {"MPI_Init", "mpi_init_", "mpi_init_f08_", "_ZN3MPI4InitEv"}) {
    if (const void* code = object.find(name)) return code;
  }
  return nullptr;
}

// kFunctionCount if it is none of the table's.
size_t number_of(std::string_view name) {
  if (name.starts_with('P')) name.remove_prefix(1);
  if (!name.starts_with("MPI_")) return kFunctionCount;
  const bool is_large = name.ends_with(kLargeSuffix);
  for (size_t row = 0; row < kRowCount; ++row) {
    const std::string_view known = function_of(row).name;
    if (known == name) return row;
    if (is_large && exists(kRowCount + row) && name.size() == known.size() + kLargeSuffix.size() &&
        name.starts_with(known))
      return kRowCount + row;
  }
  return kFunctionCount;
}

// For an import that the loader has left until its first use.
bool would_bind_to(void* function, const char* name, const Survey& survey) {
  const auto is_rival = [&](const DynamicObject& object) {
    return !is_adopted(object) && object.find(name) != nullptr;
  };
  return std::none_of(survey.objects.begin(), survey.objects.end(), is_rival) ||
         dlsym(RTLD_DEFAULT, name) == function;
}

void bind_wrappers(const DynamicObject& object, const Survey& survey) {
  bool was_refused = false;
  object.for_each_import([&](const char* name, const Elf64_Rela& relocation) {
    if (name[0] != 'M' && name[0] != 'P') return;
    const size_t number = number_of(name);
    const bool is_wrapped = number != kFunctionCount && library.functions[number] != nullptr;
    void* function = library.object.find(name);
    if (function == nullptr) return;
    has_any_caller |= is_wrapped;
    auto** slot = reinterpret_cast<void**>(object.bias + relocation.r_offset);
    const bool is_lazy = ELF64_R_TYPE(relocation.r_info) == processor::kCallSlotRelocation &&
                         *slot != object.find(name) &&
                         object.segment_at(PT_LOAD, reinterpret_cast<uintptr_t>(*slot)) != nullptr;
    // Lazy imports that get no wrapper are bound too, or a library that came later could take only those.
    if (is_lazy ? would_bind_to(function, name, survey) : is_wrapped && *slot == function)
      was_refused |= !gpu::overwrite(slot, is_wrapped ? wrapper_of(number) : function);
  });
  if (was_refused) {
    output.report(
        "some MPI calls were not recorded, because the system would not let their callers' imports be "
        "changed",
        "Link the program with -Wl,-z,norelro.");
  }
}

void report_unknown(const DynamicObject& object) {
  gpu::Vector<char> reason;
  for (const std::string_view piece : {"MPI calls were only sampled, because ", object.path,
                                       " is of neither OpenMPI's nor MPICH's family"}) {
    for (const char letter : piece) reason.push(letter);
  }
  output.report(
      {reason.begin(), reason.size()},
      "Build the program against OpenMPI, MPICH, Intel MPI, Cray MPICH or MVAPICH, or pass --no-mpi.");
  reason.release();
}

// Returns whether one of them has become the library that is recorded. Some tools define MPI's profiling
// names too, so one that is not recognised matters only while there is no other.
bool look_for_library(std::span<const DynamicObject> objects) {
  const DynamicObject* unknown = nullptr;
  bool has_adopted = false;
  for (const DynamicObject& object : objects) {
    if (!is_mpi_library(object) || is_adopted(object)) continue;
    if (is_program(object) && abi_of(object) != nullptr) {
      output.report("MPI calls were only sampled, because MPI is linked into the program",
                    "Link the program to MPI's shared library.");
    } else if (library.object.path == nullptr) {
      has_adopted = library.adopt(object);
      unknown = &object;
    } else if (abi_of(object) != nullptr) {
      output.report("calls to a second MPI library in one process were only sampled",
                    "Load only one MPI library.");
    }
  }
  if (!has_adopted && unknown != nullptr) report_unknown(*unknown);
  return has_adopted;
}

// The loader lists itself after the libraries that the program was linked to.
bool is_after_loader(std::span<const DynamicObject> objects) {
  const auto is_loader = [](const DynamicObject& object) { return object.bias == getauxval(AT_BASE); };
  return std::any_of(std::find_if(objects.begin(), objects.end(), is_loader), objects.end(), is_adopted);
}

// Objects that came and went unseen make some old ones pass for new, which does no harm.
void follow_loader() {
  Survey survey = survey_objects();
  const std::span<const DynamicObject> all(survey.objects.begin(), survey.objects.size());
  if (all.empty()) return;
  std::span<const DynamicObject> fresh = all.last(std::min<uint64_t>(all.size(), survey.loads - seen_loads));
  seen_loads = survey.loads;

  if (std::none_of(all.begin(), all.end(), is_adopted)) library.object = {};  // it was unloaded
  if (look_for_library(fresh)) {
    fresh = all;
    output.binding_count = 0;
    was_opened_late = is_after_loader(all);
  }
  for (const DynamicObject& object : fresh) {
    if (library.object.path == nullptr || is_part_of_mpi(object)) continue;
    if (const void* code = binding_code(object)) output.hide(code);
    bind_wrappers(object, survey);
  }
  survey.objects.release();
}

[[gnu::destructor]] void report_unseen_callers() {
  if (!was_opened_late || has_any_caller) return;
  output.report(
      "MPI calls were only sampled, because the program opened an MPI library that nothing is linked to",
      "Call MPI from code that is linked to it, as mpi4py is, and not through dlsym or ctypes.");
}

}  // namespace
}  // namespace wavelens::mpi

// From the runtime, before the constructors of an MPI library and of each library after it.
extern "C" [[gnu::visibility("default")]] void wavelens_attach(const void*) {
  using namespace wavelens;
  if (mpi::output.host == nullptr) {
    mpi::output.host = static_cast<const runtime::ProbeHost*>(dlsym(RTLD_DEFAULT, runtime::kProbeHostSymbol));
    if (mpi::output.host == nullptr) return;
    mpi::output.tick_source = mpi::output.host->session->tick_source;
  }
  mpi::follow_loader();
}
