#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "python/interpreter.hpp"
#include "record/outside/remote_memory.hpp"
#include "record/proc.hpp"
#include "record/process_batch.hpp"
#include "unwind/unwinder.hpp"

namespace wavelens::record {

// The modules that another process has loaded, met as its stacks lead to them. As in the runtime, nothing
// tells of an unloading: a module is checked once in each unwinding that uses it.
class RemoteCode final : public unwind::CodeMap {
 public:
  RemoteCode(ProcessBatch& process, RemoteMemory& memory) : process_(process), memory_(memory) {}

  void begin_unwinding(uint32_t tid);
  const unwind::Module* find(uint64_t address) override;
  bool starts_stack(uint64_t pc, bool has_entry) override;
  bool leave_detour(uint64_t& pc, uint64_t& sp, bool& was_interrupted) override;

  // For a frame of the last unwinding. It has no place if it is in one of wavelens's own libraries.
  Frame frame_at(uint64_t address);
  // Null unless one of a known version has been met.
  const python::Interpreter* interpreter() const {
    return python_ && python_->is_known ? &*python_ : nullptr;
  }
  // For when no stack can be unwound.
  void meet_interpreter();

 private:
  struct Loaded {
    unwind::Module module;
    uint64_t header = 0;
    uint64_t bias = 0;
    uint64_t entry_point = 0;
    uint64_t signature = 0;
    uint64_t checked_in = 0;
    Place* place = nullptr;
  };

  Loaded* known_at(uint64_t address);
  const CodeMapping* mapping_at(uint64_t address);
  Loaded* load(const CodeMapping& mapping);
  uint64_t signature_at(uint64_t header);
  void look_for_python(const Loaded& loaded, std::span<const Elf64_Phdr> segments);

  ProcessBatch& process_;
  RemoteMemory& memory_;
  uint32_t tid_ = 0;
  uint64_t unwinding_ = 0;
  std::vector<CodeMapping> mappings_;
  uint64_t mappings_read_in_ = 0;
  int64_t next_reading_ns_ = 0;
  uint64_t announced_loads_ = 0;
  std::map<uint64_t, Loaded> loaded_;  // by the end of the code
  std::optional<python::Interpreter> python_;
};

}  // namespace wavelens::record
