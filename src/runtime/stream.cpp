#include "runtime/stream.hpp"

#include <sys/prctl.h>

#include <algorithm>

#include "format/elf_image.hpp"
#include "runtime/event_writing.hpp"
#include "runtime/preloaded_probes.hpp"

namespace wavelens::runtime {
namespace {

constinit unwind::RuleCache rule_cache;

unsigned slot_of(uint64_t frame) {
  return static_cast<unsigned>(frame >> ring::kSlotShift);
}

}  // namespace

void Stream::attach(const Channel& channel, const ring::Writer& writer) {
  channel_ = &channel;
  writer_ = writer;
  modules_.clear();
  python_.clear();
  sent_.truncate(0);
  are_names_cleared_ = false;
  drop_probe_tables();
  note_own_rings();
}

void Stream::begin_thread(uint32_t tid, const StackBounds& stack, const ring::ThreadClocks& start) {
  stack_ = stack;
  thread_ = {tid, 1, {}, start};
  python_.begin_thread();
  is_thread_sent_ = false;
  chosen_.truncate(0);
  check_thread_name();
  send_thread(Patience::kLastWord);  // at once, for the recorder to watch its waits
  writer_.publish();
}

void Stream::end_thread(const ring::ThreadClocks& end) {
  if (send_thread(Patience::kLastWord)) add(ring::ThreadEndRecord{end}, 0, Patience::kLastWord);
  writer_.publish();
}

void Stream::check_thread_name() {
  char name[sizeof thread_.name] = {};
  raw_syscall(SYS_prctl, PR_GET_NAME, name);
  if (std::memcmp(name, thread_.name, sizeof name) == 0) return;
  std::memcpy(thread_.name, name, sizeof name);
  is_thread_sent_ = false;
}

bool Stream::tell_thread_name() {
  check_thread_name();
  const bool is_sent = send_thread(Patience::kLastWord);
  writer_.publish();
  return is_sent;
}

void Stream::choose_stack(const unwind::Registers& registers) {
  finish_stack(unwind(registers));
}

Stream::Unwinding Stream::unwind(const unwind::Registers& registers) {
  OwnMemory memory(stack_, registers.get(unwind::arch::kSp));
  const Unwinding native = unwind_native(memory, registers);
  const bool may_have_python = add_python_frames(memory, native == Unwinding::kCut);
  return may_have_python && native == Unwinding::kRepeatable ? Unwinding::kWhole : native;
}

Stream::Unwinding Stream::unwind_native(OwnMemory& memory, const unwind::Registers& registers) {
  chosen_.truncate(0);
  modules_.begin_unwinding();
  const unwind::Outcome outcome = unwind::Unwinder(memory, modules_, rule_cache, chosen_).run(registers);
  was_guessed_ = outcome == unwind::Outcome::kGuessed;
  if (outcome == unwind::Outcome::kCut) return Unwinding::kCut;
  return was_guessed_ ? Unwinding::kWhole : Unwinding::kRepeatable;
}

// Our hooks are no part of the program's stack.
void Stream::finish_stack(Unwinding unwinding) {
  const auto drop = [&](unsigned slot) {
    const auto is_in_it = [slot](uint64_t frame) { return slot_of(frame) == slot; };
    chosen_.truncate(std::remove_if(chosen_.data(), chosen_.data() + chosen_.size(), is_in_it) -
                     chosen_.data());
  };
  drop(modules_.own_slot());
  for (const uint64_t probe : preloaded_probes()) {
    if (probe != 0) drop(modules_.known_slot_at(probe));
  }
  if (const void* probe = mpi_probe.load(std::memory_order_relaxed))
    drop(modules_.known_slot_at(reinterpret_cast<uint64_t>(probe)));
  if (unwinding != Unwinding::kCut) return;
  const uint64_t mark = ring::label_frame(ring::Label::kIncompleteStack);
  if (!chosen_.push(mark)) chosen_.data()[chosen_.size() - 1] = mark;
}

// Returns whether the stack passes through the interpreter.
bool Stream::add_python_frames(OwnMemory& memory, bool is_cut) {
  const python::Interpreter* interpreter = known_interpreter();
  if (interpreter == nullptr) return false;
  const auto is_in_it = [slot = modules_.known_slot_at(interpreter->evaluation_loop)](uint64_t frame) {
    return slot_of(frame) == slot;
  };
  if (!is_cut && std::none_of(chosen_.data(), chosen_.data() + chosen_.size(), is_in_it)) return false;
  python_.add_frames(memory, *interpreter, chosen_);
  return true;
}

void Stream::choose_label(ring::Label label) {
  chosen_.truncate(0);
  chosen_.push(ring::label_frame(label));
  was_guessed_ = false;
}

void Stream::keep_outermost(size_t count) {
  count = std::min(count, chosen_.size());
  const size_t dropped = chosen_.size() - count;
  for (size_t i = 0; i < count; ++i) {
    chosen_.data()[i] = chosen_.data()[dropped + i];
    chosen_.stack_pointers()[i] = chosen_.stack_pointers()[dropped + i];
  }
  chosen_.truncate(count);
}

void Stream::drop_innermost_in(std::span<const void* const> modules) {
  bool is_dropped[ring::kLabelSlot + 1] = {};
  for (const void* code : modules) is_dropped[modules_.slot_at(reinterpret_cast<uint64_t>(code))] = true;
  is_dropped[ring::kGeneratedCodeSlot] = false;
  size_t dropped = 0;
  while (dropped + 1 < chosen_.size() && is_dropped[slot_of(chosen_.data()[dropped])]) ++dropped;
  keep_outermost(chosen_.size() - dropped);
}

void Stream::add_innermost(uint64_t frame) {
  if (!chosen_.push(frame)) return;
  for (size_t i = 0; i < chosen_.size(); ++i) std::swap(chosen_.data()[i], frame);
}

void Stream::add_innermost_function(const void* function) {
  const auto address = reinterpret_cast<uint64_t>(function);
  const unwind::Module* module = modules_.find(address);
  if (module != nullptr) add_innermost(address + module->frame_offset);
}

bool Stream::write_sample(uint64_t ticks, int64_t cpu_ns, uint64_t flags, Patience patience) {
  if (samples_own_path_) choose_stack(unwind::Registers::here());
  if (was_guessed_) flags |= ring::SampleRecord::kGuessed;
  const bool is_written = send_stack(patience) && add(ring::SampleRecord{ticks, cpu_ns, flags}, 0, patience);
  writer_.publish();
  return is_written;
}

bool Stream::write_topic(ring::Topic topic, std::span<const std::byte> head, std::string_view tail,
                         bool has_stack, Patience patience) {
  const bool is_prepared = has_stack ? send_stack(patience) : send_thread(patience);
  uint8_t* place = is_prepared ? add(ring::TopicRecord{topic}, head.size() + tail.size(), patience) : nullptr;
  if (place != nullptr) {
    std::memcpy(place, head.data(), head.size());
    std::memcpy(place + head.size(), tail.data(), tail.size());
  }
  writer_.publish();
  return place != nullptr;
}

bool Stream::write_loss(uint64_t count, std::span<const std::string_view> texts) {
  size_t size = 0;
  for (const std::string_view text : texts) size += text.size() + 1;
  uint8_t* place = add(ring::LossRecord{count}, size, Patience::kWait);
  if (place == nullptr) return false;
  for (const std::string_view text : texts) {
    place = std::copy(text.begin(), text.end(), place);
    *place++ = 0;
  }
  writer_.publish();
  return true;
}

template <class Body>
uint8_t* Stream::add(const Body& body, size_t extra, Patience patience) {
  const size_t spare = patience == Patience::kLastWord ? 0 : kBytesKeptBack;
  if (extra > writer_.capacity() / 3) return nullptr;  // no wait would make room for it
  while (true) {
    if (uint8_t* place = writer_.add(body, extra, spare)) return place;
    if (patience != Patience::kWait || !wait_for_recorder()) return nullptr;
  }
}

template <class Body>
bool Stream::add_with(const Body& body, const void* extra, size_t size, Patience patience) {
  uint8_t* place = add(body, size, patience);
  if (place != nullptr) std::memcpy(place, extra, size);
  return place != nullptr;
}

// False once the recorder has shown no sign of life for a while, and from then on until it does.
bool Stream::wait_for_recorder() {
  constexpr timespec kPause = to_timespec(30 * kMicrosecond);
  writer_.publish();
  const uint32_t heartbeat = channel_->header().heartbeat.load(std::memory_order_relaxed);
  const int64_t now = raw_clock_ns(CLOCK_MONOTONIC);
  if (heartbeat != last_heartbeat_ || last_heartbeat_ns_ == 0) {
    last_heartbeat_ = heartbeat;
    last_heartbeat_ns_ = now;
  }
  if (channel_->is_abandoned() || now - last_heartbeat_ns_ > ring::kLongestSilence) return false;
  raw_syscall(SYS_nanosleep, &kPause, nullptr);
  return true;
}

bool Stream::send_thread(Patience patience) {
  if (!is_thread_sent_ && add(thread_, 0, patience) != nullptr) {
    is_thread_sent_ = true;
    thread_.is_new = 0;
  }
  return is_thread_sent_;
}

bool Stream::send_news(Patience patience) {
  sent_.truncate(0);  // a slot may now mean something else
  const auto tell_module = [&](const ring::ModuleRecord& record, std::string_view path) {
    spaces_.note_module(record);
    return add_with(record, path.data(), path.size(), patience);
  };
  const auto tell_code = [&](const python::CodeDescription& code) {
    uint8_t* place = add(code.record, code.size(), patience);
    if (place == nullptr) return false;
    code.copy_to(place);
    spaces_.note_code(code.record, place, code.size());
    return true;
  };
  const bool told_modules = modules_.tell_news(tell_module);
  if ((!python_.has_news() || python_.tell_news(writer_.capacity() / 4, tell_code)) && told_modules)
    return true;
  choose_label(ring::Label::kIncompleteStack);  // lest a later write use the forgotten slots
  return false;
}

// A stack larger than the ring goes in pieces. What fitted stays sent, so a later try gets further.
bool Stream::send_stack(Patience patience) {
  if ((modules_.has_news() || python_.has_news()) && !send_news(patience)) return false;
  if (!send_thread(patience)) return false;

  const size_t depth = chosen_.size();
  const auto frame_at = [&](size_t from_root) { return chosen_.data()[depth - 1 - from_root]; };
  size_t kept = 0;
  for (const size_t most = std::min(depth, sent_.size());
       kept < most && sent_.data()[kept] == frame_at(kept);)
    ++kept;
  if (kept == depth && depth == sent_.size() && depth != 0) return true;
  do {
    const size_t count = std::min(depth - kept, writer_.capacity() / 4 / sizeof(uint64_t));
    uint8_t* place = add(ring::StackRecord{kept}, count * sizeof(uint64_t), patience);
    if (place == nullptr) return false;
    sent_.truncate(kept);
    bool is_remembered = true;
    for (const size_t end = kept + count; kept < end; ++kept, place += sizeof(uint64_t)) {
      const uint64_t frame = frame_at(kept);
      std::memcpy(place, &frame, sizeof frame);
      is_remembered = is_remembered && sent_.push(frame);
    }
    if (!is_remembered) {
      sent_.truncate(0);
      return false;
    }
  } while (kept < depth);
  return true;
}

bool Stream::send_name(std::string_view name, uint32_t& slot) {
  if (!are_names_cleared_) std::memset(name_hashes_, 0, sizeof name_hashes_);
  are_names_cleared_ = true;
  const size_t size = std::min({name.size(), ring::kLongestName, writer_.capacity() / 4});
  const uint64_t hash = format::hash_bytes(name.data(), size) | 1;
  slot = static_cast<uint32_t>((hash >> 1) % ring::kNameSlots);
  if (name_hashes_[slot] == hash) return true;
  if (!add_with(ring::NameRecord{slot}, name.data(), size, Patience::kWait)) return false;
  name_hashes_[slot] = hash;
  return true;
}

}  // namespace wavelens::runtime
