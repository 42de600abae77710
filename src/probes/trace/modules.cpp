// Carries out the recorder's plan for each module.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <span>

#include "probes/trace/hot_path.hpp"
#include "probes/trace/machine.hpp"
#include "probes/trace/nearby_memory.hpp"
#include "probes/trace/tracer.hpp"
#include "runtime/signals.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::trace {
namespace {

using ring::Trampoline;

struct Plan {
  uint32_t first_function = 0;
  std::span<const ring::Patch> patches;
  std::span<const ring::HookedFunction> hooked;
  bool is_built_in = false;
};

// Its memory holds pointers to the tracer's two entries, the trampolines, and the hooked functions.
struct Module {
  std::atomic<uint64_t> code_size;  // 0 while the slot is free
  uint64_t code_start;
  uint64_t bias;
  bool is_permanent;
  const Trampoline* one_in_use;  // null if no jump was written
  std::span<uint8_t> memory;
  std::span<Trampoline> trampolines;
  std::span<ring::HookedFunction> hooked;
};

constinit Module modules[4096]{};
std::atomic<size_t> module_count;

std::span<Module> known_modules() {
  return {modules, module_count.load(std::memory_order_acquire)};
}

// Nothing tells of an unloading, but no memory is needed again before the next library comes.
void free_unloaded(const LoadedObject& arrival) {
  for (Module& module : known_modules()) {
    LoadedObject now;
    if (module.code_size == 0 || module.is_permanent ||
        (host().find_object(module.code_start, now) && now.bias == module.bias && now.bias != arrival.bias))
      continue;
    module.code_size = 0;
    raw_syscall(SYS_munmap, module.memory.data(), module.memory.size());
  }
}

Module* free_slot() {
  for (Module& module : known_modules()) {
    if (module.code_size == 0) return &module;
  }
  return module_count == std::size(modules) ? nullptr : &modules[module_count++];
}

void place(Trampoline& trampoline, const ring::Patch& patch, const Module& module, uint32_t first_function) {
  trampoline = patch.trampoline;
  trampoline.function += first_function;
  trampoline.resume += module.bias;
  const auto* entries = reinterpret_cast<const machine::Entry*>(module.memory.data());
  machine::aim_trampoline(trampoline, patch, module.bias, &entries[patch.restores_caller ? 1 : 0]);
}

bool fill(Module& module, const LoadedObject& object, const Plan& plan) {
  const size_t size = (1 + plan.patches.size()) * sizeof(Trampoline) + plan.hooked.size_bytes();
  uint8_t* memory =
      plan.patches.empty()
          ? static_cast<uint8_t*>(raw_mmap(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS))
          : map_near(object, size);
  if (memory == nullptr) return false;
  module.code_start = object.code_start;
  module.bias = object.bias;
  module.is_permanent = object.is_permanent;
  module.one_in_use = nullptr;
  module.memory = {memory, size};
  module.trampolines = {reinterpret_cast<Trampoline*>(memory) + 1, plan.patches.size()};
  module.hooked = {reinterpret_cast<ring::HookedFunction*>(module.trampolines.data() + plan.patches.size()),
                   plan.hooked.size()};
  std::ranges::copy(std::array{wavelens_on_entry, wavelens_on_shielded_entry},
                    reinterpret_cast<machine::Entry*>(memory));
  for (size_t i = 0; i < plan.patches.size(); ++i)
    place(module.trampolines[i], plan.patches[i], module, plan.first_function);
  std::ranges::copy(plan.hooked, module.hooked.begin());
  for (ring::HookedFunction& hooked : module.hooked) {
    hooked.address += object.bias;
    hooked.function += plan.first_function;
  }
  machine::publish_code(module.memory);
  if (raw_syscall(SYS_mprotect, memory, size, PROT_READ | (plan.patches.empty() ? 0 : PROT_EXEC)) != 0) {
    raw_syscall(SYS_munmap, memory, size);
    return false;
  }
  module.code_size.store(object.code_size, std::memory_order_release);
  return true;
}

bool protect_code(const LoadedObject& object, bool is_writable) {
  return std::ranges::all_of(object.segments, [&](const Elf64_Phdr& segment) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_X | PF_W)) != PF_X) return true;
    const uint64_t start = object.bias + segment.p_vaddr;
    const uint64_t before = start % processor::page_bytes();
    return raw_syscall(SYS_mprotect, start - before, segment.p_memsz + before,
                       PROT_READ | PROT_EXEC | machine::further_protection(object) |
                           (is_writable ? PROT_WRITE : 0)) == 0;
  });
}

uint8_t* patched_code(const Trampoline& trampoline) {
  return reinterpret_cast<uint8_t*>(trampoline.resume - trampoline.displaced_bytes);
}

machine::Jump jump_to(const Trampoline& trampoline) {
  return machine::jump_to(trampoline, patched_code(trampoline));
}

// A debugger's breakpoint or a relocation may have changed what the plan was made from.
bool write_jump(const ring::Patch& patch, const Trampoline& trampoline) {
  if (std::memcmp(patched_code(trampoline), patch.original, patch.original_size) != 0) return false;
  std::ranges::copy(jump_to(trampoline), patched_code(trampoline));
  machine::publish_code({patched_code(trampoline), machine::kJumpBytes});
  return true;
}

// Returns how many of the chosen functions it patched.
size_t write_jumps(const LoadedObject& object, const Plan& plan, Module& module, Moment moment) {
  // A jump that replaces several instructions could be written under a thread that is among them.
  const bool may_be_running = machine::kIsX86 && moment == Moment::kStartAmongThreads && !plan.is_built_in;
  if (plan.patches.empty() || may_be_running) return 0;
  const runtime::SignalsBlocked blocked;
  size_t count = 0;
  if (protect_code(object, true)) {
    for (size_t i = 0; i < plan.patches.size(); ++i) {
      const ring::Patch& patch = plan.patches[i];
      if (!write_jump(patch, module.trampolines[i])) continue;
      module.one_in_use = &module.trampolines[i];
      count += patch.is_only_landmark ? 0 : 1;
    }
  }
  protect_code(object, false);
  return count;
}

bool carry_out(const LoadedObject& object, const Plan& plan, Moment moment) {
  const size_t chosen =
      plan.patches.size() - std::ranges::count(plan.patches, true, &ring::Patch::is_only_landmark);
  Module* module = free_slot();
  const bool is_filled = module != nullptr && fill(*module, object, plan);
  const size_t patched =
      is_filled && machine::may_replace_return_addresses() ? write_jumps(object, plan, *module, moment) : 0;
  count_mishap(ring::Mishap::kFunctionUnpatched, chosen - patched + (is_filled ? 0 : plan.hooked.size()));
  if (!plan.hooked.empty() && !receives_compiler_hooks())
    count_mishap(ring::Mishap::kHooksTaken, plan.hooked.size());
  return patched != 0;
}

}  // namespace

bool trace_module(const LoadedObject& object, Moment moment) {
  if (moment == Moment::kLoading) free_unloaded(object);
  const runtime::TransientFd file(host().ask_for_plan(object, moment == Moment::kLoading));
  const long size = file.get() < 0 ? 0 : raw_syscall(SYS_lseek, file.get(), 0, SEEK_END);
  void* bytes = size <= 0 ? nullptr : raw_mmap(size, PROT_READ, MAP_PRIVATE, file.get());
  if (bytes == nullptr) return false;
  const auto* header = static_cast<const ring::PlanHeader*>(bytes);
  bool has_patched = false;
  if (file.is_ours()) {
    const auto* patches = reinterpret_cast<const ring::Patch*>(header + 1);
    const auto* hooked = reinterpret_cast<const ring::HookedFunction*>(patches + header->patch_count);
    has_patched = carry_out(object,
                            {header->first_function,
                             {patches, header->patch_count},
                             {hooked, header->hooked_count},
                             header->is_built_in != 0},
                            moment);
  }
  raw_syscall(SYS_munmap, bytes, size);
  return has_patched;
}

bool is_patched(const LoadedObject& object) {
  return std::ranges::any_of(known_modules(), [&](const Module& module) {
    return module.code_size == object.code_size && module.code_start == object.code_start &&
           module.one_in_use != nullptr &&
           std::memcmp(patched_code(*module.one_in_use), jump_to(*module.one_in_use).data(),
                       machine::kJumpBytes) == 0;
  });
}

const ring::HookedFunction* hooked_function_at(uint64_t address) {
  for (const Module& module : known_modules()) {
    const uint64_t size = module.code_size.load(std::memory_order_acquire);
    if (address - module.code_start >= size) continue;
    const auto found = std::ranges::lower_bound(module.hooked, address, {}, &ring::HookedFunction::address);
    return found != module.hooked.end() && found->address == address ? &*found : nullptr;
  }
  return nullptr;
}

bool leave_trampoline(uint64_t& pc, uint64_t& sp, bool& was_interrupted) {
  for (const Module& module : known_modules()) {
    if (module.code_size.load(std::memory_order_acquire) == 0) continue;
    const uint64_t distance = pc - reinterpret_cast<uint64_t>(module.trampolines.data());
    if (distance >= module.trampolines.size_bytes()) continue;
    machine::leave_trampoline(module.trampolines[distance / sizeof(Trampoline)], pc, sp, was_interrupted);
    return true;
  }
  return false;
}

}  // namespace wavelens::trace
