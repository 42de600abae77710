// What the dynamic loader has loaded, found without taking its lock.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>

namespace wavelens::runtime {

struct LoadedObject {
  std::span<const Elf64_Phdr> segments;
  uint64_t bias = 0;           // from an ELF address to one in the process
  uint64_t header = 0;         // where the file's first byte is
  const char* name = nullptr;  // empty for the executable
  bool is_permanent = false;
  uint64_t list_node = 0;  // its link_map, if it was found by walking the loader's list

  // From the start of the first executable segment to the end of the last.
  uint64_t code_start = 0;
  uint64_t code_size = 0;

  bool has_code_at(uint64_t address) const { return address - code_start < code_size; }
};

// Call it once, before any of the others and not from a signal handler.
void survey_loader(bool avoids_find_object);

// Of the modules that were there at the start, in each thread.
uint64_t static_tls_bytes();

// The object with code at the address. It stays valid while that code is on this thread's stack.
bool find_loaded_object(uint64_t address, LoadedObject& object);

// Copies bytes from the first page of the object that had its header and bias there and code at `address`.
// False if there is plainly no such object any more.
bool copy_from_header(const LoadedObject& object, uint64_t address, size_t offset, void* out, size_t size);
// The same for its name, which was `size` bytes long.
bool copy_name(const LoadedObject& object, uint64_t address, char* out, size_t size);

// The loader's entry point, and the code under a context made by makecontext.
bool is_unmarked_stack_start(uint64_t pc, bool has_entry);

}  // namespace wavelens::runtime
