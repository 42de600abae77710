#include "runtime/loader.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>

#include "runtime/libc.hpp"
#include "runtime/own_memory.hpp"
#include "unwind/registers.hpp"

namespace wavelens::runtime {
namespace {

struct Survey {
  LoadedObject permanent[256];
  size_t permanent_count;
  int (*find_object)(const void*, FoundObject*);
  uint64_t loader_entry;
  uint64_t static_tls_bytes;
  uint64_t context_return_address;
};

constinit Survey survey{};

void measure(LoadedObject& object) {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != PT_LOAD) continue;
    if (object.header == 0) object.header = object.bias + segment.p_vaddr - segment.p_offset;
    if ((segment.p_flags & PF_X) == 0) continue;
    start = std::min(start, segment.p_vaddr);
    end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  object.code_start = object.bias + start;
  object.code_size = end > start ? end - start : 0;
}

const r_debug& link_maps() {
  return *static_cast<const r_debug*>(libc().link_maps);
}

// The loader lists itself among the libraries needed at start-up, so all before it are such, and never
// unloaded.
int add_permanent_object(dl_phdr_info* info, size_t, void*) {
  LoadedObject& object = survey.permanent[survey.permanent_count++];
  object = {{info->dlpi_phdr, info->dlpi_phnum}, info->dlpi_addr, 0, info->dlpi_name, true};
  measure(object);
  const bool is_loader = object.bias == link_maps().r_ldbase;
  if (is_loader)
    survey.loader_entry = object.bias + reinterpret_cast<const Elf64_Ehdr*>(object.header)->e_entry;
  return is_loader || survey.permanent_count == std::size(survey.permanent);
}

int add_static_tls(dl_phdr_info* info, size_t, void*) {
  for (const Elf64_Phdr& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type == PT_TLS) survey.static_tls_bytes += segment.p_memsz + segment.p_align;
  }
  return 0;
}

uint64_t find_context_return_address() {
  ucontext_t context{};
  uint64_t stack[64] = {};
  context.uc_stack = {stack, 0, sizeof stack};
  libc().makecontext(&context, nullptr, 0);
  using namespace unwind::arch;
  return kLink == kPc ? *reinterpret_cast<const uint64_t*>(register_in(context, kSp))
                      : register_in(context, kLink);
}

// The program headers are taken to follow the ELF header in the first page, where every linker puts them.
bool describe(const link_map& map, uint64_t header, uint64_t address, LoadedObject& object) {
  Elf64_Ehdr file{};
  if (!copy_unstable_memory(header, &file, sizeof file) || std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0)
    return false;
  // Before the headers are read in place, make sure that this is the object that cannot go away under us.
  bool has_address = false;
  for (unsigned i = 0; i < file.e_phnum && !has_address; ++i) {
    Elf64_Phdr segment{};
    if (!copy_unstable_memory(header + file.e_phoff + i * sizeof segment, &segment, sizeof segment))
      return false;
    has_address = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
                  address - map.l_addr - segment.p_vaddr < segment.p_memsz;
  }
  if (!has_address) return false;
  object = {{reinterpret_cast<const Elf64_Phdr*>(header + file.e_phoff), file.e_phnum},
            map.l_addr,
            header,
            map.l_name};
  measure(object);
  return true;
}

// Walks the loader's list while it may be changing. A torn walk finds nothing, or nothing that checks out.
bool search_link_maps(uint64_t address, LoadedObject& object) {
  constexpr int kLongestList = 4096;
  const auto describe_node = [&](const link_map& map, uint64_t node) {
    if (!describe(map, map.l_addr, address, object)) return false;
    object.list_node = node;
    return true;
  };
  link_map nearest{};
  uint64_t nearest_node = 0;
  link_map map{};
  map.l_next = link_maps().r_map;
  for (int i = 0; i < kLongestList && map.l_next != nullptr; ++i) {
    const auto node = reinterpret_cast<uint64_t>(map.l_next);
    if (!copy_unstable_memory(node, &map, sizeof map)) break;
    // The dynamic section follows the code. Asking for that too keeps out an entry that is being removed.
    const bool spans_address = map.l_addr <= address && address < reinterpret_cast<uint64_t>(map.l_ld);
    if (spans_address && describe_node(map, node)) return true;
    if (map.l_addr > address || map.l_addr <= nearest.l_addr) continue;
    nearest = map;
    nearest_node = node;
  }
  return nearest_node != 0 && describe_node(nearest, nearest_node);
}

// Freed memory can go on looking like the object's entry and name, but its neighbour no longer points to it.
bool is_still_listed(const LoadedObject& object) {
  link_map map{};
  link_map previous{};
  return copy_unstable_memory(object.list_node, &map, sizeof map) && map.l_addr == object.bias &&
         map.l_name == object.name &&
         copy_unstable_memory(reinterpret_cast<uint64_t>(map.l_prev), &previous, sizeof previous) &&
         reinterpret_cast<uint64_t>(previous.l_next) == object.list_node;
}

}  // namespace

void survey_loader(bool avoids_find_object) {
  libc().iterate_objects(add_permanent_object, nullptr);
  libc().iterate_objects(add_static_tls, nullptr);
  survey.find_object = avoids_find_object ? nullptr : libc().find_object;
  survey.context_return_address = find_context_return_address();
}

uint64_t static_tls_bytes() {
  return survey.static_tls_bytes;
}

bool find_loaded_object(uint64_t address, LoadedObject& object) {
  for (const LoadedObject& candidate : std::span(survey.permanent, survey.permanent_count)) {
    if (!candidate.has_code_at(address)) continue;
    object = candidate;
    return true;
  }
  if (survey.find_object == nullptr) return search_link_maps(address, object);
  FoundObject found{};
  if (survey.find_object(reinterpret_cast<const void*>(address), &found) != 0) return false;
  const auto& map = *static_cast<const link_map*>(found.link_map);
  return describe(map, reinterpret_cast<uint64_t>(found.map_start), address, object) ||
         describe(map, map.l_addr, address, object);
}

bool copy_from_header(const LoadedObject& object, uint64_t address, size_t offset, void* out, size_t size) {
  FoundObject found;
  if (survey.find_object != nullptr) {
    if (survey.find_object(reinterpret_cast<const void*>(address), &found) != 0) return false;
    if (reinterpret_cast<uint64_t>(found.map_start) == object.header) {
      std::memcpy(out, reinterpret_cast<const void*>(object.header + offset), size);
      return true;
    }
  }
  return copy_unstable_memory(object.header + offset, out, size);
}

bool copy_name(const LoadedObject& object, uint64_t address, char* out, size_t size) {
  if (survey.find_object == nullptr)
    return is_still_listed(object) &&
           copy_unstable_memory(reinterpret_cast<uint64_t>(object.name), out, size);
  FoundObject found;
  if (survey.find_object(reinterpret_cast<const void*>(address), &found) != 0) return false;
  const char* name = static_cast<const link_map*>(found.link_map)->l_name;
  if (name != object.name || std::strlen(name) != size) return false;
  std::memcpy(out, name, size);
  return true;
}

bool is_unmarked_stack_start(uint64_t pc, bool has_entry) {
  constexpr uint64_t kLoaderEntryBytes = 0x100;
  return (!has_entry && pc - survey.loader_entry < kLoaderEntryBytes) ||
         pc + 1 == survey.context_return_address;
}

}  // namespace wavelens::runtime
