// PyTorch runs a backward pass on threads of its own, which have no Python frames. Its two functions below
// tell which threads those are, and for whom they work. Their mangled names fix their arguments, so a
// version that changes those is merely not hooked.

#include <atomic>

#include "python/exports.hpp"
#include "runtime/handoff.hpp"
#include "runtime/libc.hpp"
#include "runtime/own_memory.hpp"

#define WAVELENS_ENGINE_EXECUTE \
  "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_"
#define WAVELENS_ENGINE_THREAD_INIT \
  "_ZN5torch8autograd6Engine11thread_initEiRKSt10shared_ptrINS0_10ReadyQueueEEb"

using Word = uint64_t;

// Like the vector that it stands for, it is returned in the caller's memory, on every architecture.
struct Tensors {
  Tensors(const Tensors&);
  Word words[3];
};

namespace {

struct Search {
  const char* name;
  uint64_t hook;
  uint64_t found;
};

int search_object(dl_phdr_info* object, size_t, void* pointer) {
  auto& search = *static_cast<Search*>(pointer);
  wavelens::runtime::OwnMemory memory({}, 0);
  for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const wavelens::python::Exports exports(memory, object->dlpi_addr, object->dlpi_addr + segment.p_vaddr);
    if (const uint64_t address = exports.find(search.name).address; address != search.hook)
      search.found = address;
  }
  return search.found != 0 ? 1 : 0;
}

// PyTorch is loaded privately, where RTLD_NEXT does not look, and the caller may be in any library. One of
// them has the function, or the program could not have called it.
template <class Function>
Function* behind(Function* hook, const char* name) {
  static std::atomic<uint64_t> known;
  if (known == 0) {
    Search search{name, reinterpret_cast<uint64_t>(hook), 0};
    wavelens::runtime::libc().iterate_objects(search_object, &search);
    known = search.found;
  }
  return reinterpret_cast<Function*>(known.load());
}

}  // namespace

WAVELENS_HOOK Tensors engine_execute(Word, Word, Word, Word, Word, Word, Word) asm(WAVELENS_ENGINE_EXECUTE);
WAVELENS_HOOK void engine_thread_init(Word, Word, Word, Word) asm(WAVELENS_ENGINE_THREAD_INIT);

Tensors engine_execute(Word engine, Word roots, Word inputs, Word keeps_graph, Word creates_graph,
                       Word accumulates, Word outputs) {
  auto* next = behind(engine_execute, WAVELENS_ENGINE_EXECUTE);
  wavelens::runtime::hand_off("backward pass", wavelens::runtime::site_of(__builtin_frame_address(0)));
  return next(engine, roots, inputs, keeps_graph, creates_graph, accumulates, outputs);
}

void engine_thread_init(Word engine, Word device, Word queue, Word counts_itself) {
  auto* next = behind(engine_thread_init, WAVELENS_ENGINE_THREAD_INIT);
  wavelens::runtime::become_worker();
  next(engine, device, queue, counts_itself);
}
