#include "record/outside/remote_code.hpp"

#include <algorithm>

#include "format/call_records.hpp"
#include "format/elf_image.hpp"
#include "record/elf_images.hpp"
#include "record/losses.hpp"

namespace wavelens::record {

void RemoteCode::begin_unwinding(uint32_t tid) {
  tid_ = tid;
  ++unwinding_;
  if (std::exchange(announced_loads_, process_.announced_loads) != process_.announced_loads)
    next_reading_ns_ = 0;
}

RemoteCode::Loaded* RemoteCode::known_at(uint64_t address) {
  const auto found = loaded_.upper_bound(address);
  return found != loaded_.end() && found->second.module.contains(address) ? &found->second : nullptr;
}

// What the process has unloaded, or taken with it when it ended, may still be in a sample taken before.
const unwind::Module* RemoteCode::find(uint64_t address) {
  Loaded* loaded = known_at(address);
  if (loaded != nullptr && loaded->checked_in != unwinding_) {
    loaded->checked_in = unwinding_;
    const uint64_t signature = signature_at(loaded->header);
    if (signature != 0 && signature != loaded->signature) {
      loaded_.erase(loaded->module.start + loaded->module.size);
      loaded = nullptr;
      mappings_.clear();
      mappings_read_in_ = 0;
      next_reading_ns_ = 0;
    }
  }
  if (loaded == nullptr) {
    const CodeMapping* mapping = mapping_at(address);
    loaded = mapping == nullptr ? nullptr : load(*mapping);
  }
  return loaded != nullptr && loaded->module.contains(address) ? &loaded->module : nullptr;
}

// Generated code is in no mapping that we want, and would have the list read for every stack. So reading it
// takes at most a small share of the time.
const CodeMapping* RemoteCode::mapping_at(uint64_t address) {
  constexpr int64_t kRestPerCost = 20;
  const auto search = [&]() -> const CodeMapping* {
    const auto holds = [&](const CodeMapping& mapping) {
      return address >= mapping.start && address < mapping.end;
    };
    const auto found = std::find_if(mappings_.begin(), mappings_.end(), holds);
    return found == mappings_.end() ? nullptr : &*found;
  };
  if (mappings_read_in_ != unwinding_ && monotonic_ns() >= next_reading_ns_) {
    const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (std::vector<CodeMapping> read = code_mappings(tid_); !read.empty()) mappings_ = std::move(read);
    mappings_read_in_ = unwinding_;
    const int64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    if (search() == nullptr) next_reading_ns_ = monotonic_ns() + kRestPerCost * cost_ns;
  }
  return search();
}

// The first page holds the program headers and, as linkers lay files out, the build id.
uint64_t RemoteCode::signature_at(uint64_t header) {
  char bytes[2048];
  return memory_.read(header, bytes, sizeof bytes) ? format::hash_bytes(bytes, sizeof bytes) | 1 : 0;
}

RemoteCode::Loaded* RemoteCode::load(const CodeMapping& mapping) {
  const std::optional<LoadedImage> image = read_loaded_image(memory_, mapping.header);
  if (!image) return nullptr;
  const uint64_t end = image->code_start + image->code_size;
  if (const auto same = loaded_.find(end); same != loaded_.end() && same->second.checked_in == unwinding_)
    return &same->second;
  // It may lie over what was unloaded. Nothing that this unwinding has used can be that.
  std::erase_if(loaded_, [&](const auto& other) {
    return other.first > image->code_start && other.second.module.start < end &&
           other.second.checked_in != unwinding_;
  });

  ModuleFiles& files = process_.run.files;
  const format::Module& module = files.resolve(tid_, image->record, mapping.path);
  const UnwindFile* file = files.unwind_file(image->record.fingerprint, image->segments);
  Loaded& loaded = loaded_[end];
  loaded = {{image->code_start, image->code_size, 0, image->record.fingerprint - image->bias,
             file == nullptr ? unwind::Table{} : file->table(image->bias)},
            mapping.header,
            image->bias,
            image->entry_point,
            signature_at(mapping.header),
            unwinding_,
            base_name(mapping.path).starts_with("libwavelens_") ? nullptr : process_.paths.module(module)};
  look_for_python(loaded, image->segments);
  return &loaded;
}

void RemoteCode::look_for_python(const Loaded& loaded, std::span<const Elf64_Phdr> segments) {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_DYNAMIC || python_ || !process_.run.options.has_python) continue;
    python::Interpreter found;
    if (!python::find_interpreter(memory_, loaded.bias, loaded.bias + segment.p_vaddr, found)) continue;
    python_ = found;
    if (!found.is_known) process_.report_unknown_python(found.version);
  }
}

void RemoteCode::meet_interpreter() {
  if (python_ || monotonic_ns() < next_reading_ns_) return;
  for (const CodeMapping& mapping : code_mappings(tid_)) {
    if (base_name(mapping.path).find("python") != std::string_view::npos && !python_) find(mapping.start);
  }
  next_reading_ns_ = monotonic_ns() + 100 * kMillisecond;
}

bool RemoteCode::starts_stack(uint64_t pc, bool has_entry) {
  constexpr uint64_t kEntryBytes = 0x100;
  const Loaded* loaded = known_at(pc);
  if (!has_entry && loaded != nullptr && pc - loaded->entry_point < kEntryBytes) return true;
  return unwind::arch::is_unmarked_stack_bottom(memory_, pc + 1);
}

// A thread blocks in no trampoline, and a stub is known by its bytes.
bool RemoteCode::leave_detour(uint64_t& pc, uint64_t&, bool& was_interrupted) {
  namespace stub = ring::stub;
  constexpr bool kIsX86 = processor::kElfMachine == EM_X86_64;
  constexpr uint64_t kReturnsAt = kIsX86 ? stub::kReturnsAt : 0;
  uint8_t code[stub::kBytes];
  if (!process_.run.options.trace.is_on() || was_interrupted || pc % stub::kBytes != kReturnsAt ||
      known_at(pc) != nullptr || !memory_.read(pc - kReturnsAt, code, sizeof code))
    return false;
  const bool is_stub =
      kIsX86 ? std::memcmp(code, stub::kStart, sizeof stub::kStart) == 0
             : std::count(code + sizeof(uint32_t), std::end(code), 0) == sizeof code - sizeof(uint32_t);
  return is_stub && memory_.read_word(pc - kReturnsAt + stub::kToSite, pc);
}

Frame RemoteCode::frame_at(uint64_t address) {
  const Loaded* loaded = known_at(address);
  return loaded == nullptr ? Frame{process_.generated_code(), address}
                           : Frame{loaded->place, address - loaded->bias};
}

}  // namespace wavelens::record
