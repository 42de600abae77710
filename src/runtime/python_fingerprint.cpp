#include "runtime/python_fingerprint.hpp"

#include <bit>

#include "python/code.hpp"

namespace wavelens::runtime {
namespace {

template <class Value = uint64_t>
Value load(uint64_t address) {
  Value value;
  __builtin_memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

class TrustedMemory final : public unwind::Memory {
 public:
  bool read(uint64_t address, void* out, size_t size) override {
    if (address < kNearNull) return false;
    std::memcpy(out, reinterpret_cast<const void*>(address), size);
    return true;
  }

 private:
  static constexpr uint64_t kNearNull = 4096;
};

uint64_t add_word(uint64_t hash, uint64_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15;
}

// As it ends, the interpreter frees the frames of threads that still run. With several interpreters, a thread
// may have several states.
uint64_t own_thread_state(const python::Interpreter& python) {
  if (python.get_thread_state == 0 || python.is_finalizing == 0 ||
      reinterpret_cast<int (*)()>(python.is_finalizing)() != 0)
    return 0;
  const uint64_t state = reinterpret_cast<uint64_t (*)()>(python.get_thread_state)();
  const uint64_t newest = load(python.runtime + python.layout.first_interpreter);
  const bool is_in_runtime = newest - python.runtime < python.runtime_size;  // as only the main one can be
  if (state == 0 || is_in_runtime) return state;
  return python.minor_version() == 10 && load(newest + python.layout.interpreter.next) == 0 ? state : 0;
}

uint64_t innermost_frame(const python::Interpreter& python, uint64_t state) {
  const python::Layout& layout = python.layout;
  const bool has_activations = python.minor_version() == 11 || python.minor_version() == 12;
  return has_activations ? load(load(state + layout.thread.activation) + layout.activation.frame)
                         : load(state + layout.thread.frame);
}

// The last word of a string's or a line table's bytes. Of a short one, that takes in some of its header.
uint64_t end_of_text(const python::Layout& layout, uint64_t text) {
  constexpr unsigned kIsCompact = 8;
  if ((load<uint32_t>(text + layout.text.state) >> layout.text.kind_shift & kIsCompact) == 0) return text;
  return load(text + layout.text.ascii_data + load(text + layout.text.length) - sizeof(uint64_t));
}

uint64_t end_of_bytes(const python::Layout& layout, uint64_t bytes) {
  return load(bytes + layout.bytes.data + load(bytes + layout.bytes.size) - sizeof(uint64_t));
}

// Generated code is often followed by other code at the same addresses, so content counts. Modules' bodies
// differ only in their files, and so take more of it.
uint64_t add_code(uint64_t hash, const python::Interpreter& python, uint64_t code) {
  const python::Layout& layout = python.layout;
  const auto first_line = load<uint32_t>(code + layout.code.first_line);
  if (first_line <= 1) {
    TrustedMemory memory;
    return add_word(hash, python::identify_code(memory, python, code));
  }
  hash = add_word(hash, code ^ uint64_t{first_line} << 44);
  hash = add_word(hash, end_of_text(layout, load(code + layout.code.name)));
  hash = add_word(hash, end_of_text(layout, load(code + layout.code.file)));
  return add_word(hash, end_of_bytes(layout, load(code + layout.code.line_table)));
}

}  // namespace

uint64_t fingerprint_python_frames(const python::Interpreter& interpreter) {
  constexpr uint64_t kTagBits = 3;
  constexpr uint8_t kFirstNativeOwner = 3;
  const uint64_t state = own_thread_state(interpreter);
  if (state == 0) return 0;
  const auto& fields = interpreter.layout.frame;
  const unsigned version = interpreter.minor_version();
  uint64_t hash = 1;
  for (uint64_t frame = innermost_frame(interpreter, state); frame != 0;
       frame = load(frame + fields.previous)) {
    const uint8_t mark = version == 10 ? 0 : load<uint8_t>(frame + fields.entry_mark);
    hash = add_word(hash, mark);
    if (mark >= kFirstNativeOwner) continue;  // it has no code
    hash = add_code(hash, interpreter, load(frame + fields.code) & ~kTagBits);
    hash = add_word(
        hash, version == 10 ? load<uint32_t>(frame + fields.instruction) : load(frame + fields.instruction));
  }
  return hash | 1;
}

}  // namespace wavelens::runtime
