#pragma once

#include <span>
#include <string_view>

#include "format/ring.hpp"
#include "format/ring_records.hpp"
#include "runtime/causal/frame_spaces.hpp"
#include "runtime/channel.hpp"
#include "runtime/frame_buffer.hpp"
#include "runtime/module_table.hpp"
#include "runtime/own_memory.hpp"
#include "runtime/path_memo.hpp"
#include "runtime/preloaded_probes.hpp"
#include "runtime/probe_host.hpp"
#include "runtime/python_stack.hpp"

namespace wavelens::runtime {

// What to do when the ring is full.
enum class Patience {
  kNone,      // give up
  kLastWord,  // give up, but first use the space kept back for the end of a thread
  kWait,      // wait for as long as the recorder is alive
};

// One thread's side of its ring. It remembers what the recorder has been told, and sends only what is new: of
// a call stack, the frames that differ from the one before.
//
// To write about a stack, first choose it, then call a write function. The write must follow at once, and
// always: it reads from the stack's new libraries and Python code, which stay only until the thread goes on.
class Stream {
 public:
  void attach(const Channel& channel, const ring::Writer& writer);
  void begin_thread(uint32_t tid, const StackBounds& stack, const ring::ThreadClocks& start);
  void end_thread(const ring::ThreadClocks& end);
  void check_thread_name();
  bool tell_thread_name();  // now, and not only with its next record

  void choose_stack(const unwind::Registers& registers);
  void choose_label(ring::Label label);
  // Edits of the chosen stack.
  void keep_outermost(size_t count);
  void add_innermost(uint64_t frame);
  void add_innermost_function(const void* function);
  std::span<const uint64_t> chosen_frames() { return {chosen_.data(), chosen_.size()}; }  // innermost first
  const causal::FrameSpaces& spaces() const { return spaces_; }

  // Each returns false if the ring was full.
  bool write_sample(uint64_t ticks, int64_t cpu_ns, uint64_t flags, Patience patience);
  // The record is `head` and then `tail`. The chosen stack goes before it only if `has_stack`.
  bool write_topic(ring::Topic topic, std::span<const std::byte> head, std::string_view tail, bool has_stack,
                   Patience patience);
  bool write_loss(uint64_t count, std::span<const std::string_view> texts);

  // The events of probes, which choose their own stack, and wait for room. See format/probe_records.hpp.
  bool write_event(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                   std::string_view text, CallSite site);
  bool write_event_about(const Subject& subject, ring::Topic topic, ring::EventHead head,
                         std::span<const uint64_t> words, CallSite site);
  bool write_gpu_event(ring::EventHead head, std::string_view name, std::span<const uint64_t> words,
                       std::string_view tail, const CallOrigin& origin);
  bool write_call(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                  const CallOrigin& origin);
  bool knows(const Subject& subject) const;
  // One with no call path. If it matters whose it is, call name_thread first.
  bool add_event(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words,
                 std::string_view text);
  // The same where that needs no call: the ring has room and knows the thread, and the text is short.
  bool try_short_event(ring::Topic topic, ring::EventHead head, std::string_view text);
  // Gives the head its path, if that is the expected one.
  bool try_expected_path(ring::Topic topic, ring::EventHead& head, CallSite site) {
    if (probe_tables_ == nullptr || probe_tables_->unloadings != unloadings.load(std::memory_order_relaxed))
      return false;
    const size_t slot = probe_tables_->paths.find_expected(topic, site, stack_);
    head.path_use = ring::PathUse::kSlot;
    head.path_slot = static_cast<uint16_t>(slot);
    return slot != PathMemo::kNoSlot;
  }
  // write_call where that needs no call: the ring has room, and any path is the expected one and is native.
  bool try_call(ring::Topic topic, ring::EventHead head, std::span<const uint64_t> words, CallSite site);
  bool name_thread() { return is_thread_sent_ || send_thread(Patience::kWait); }
  // In place of begin_thread, for a stream that threads take turns at.
  void begin_shared_use();

  // While one lives, a sample is of the stack that writes it. An event may not have chosen any.
  class OwnPath {
   public:
    explicit OwnPath(Stream& stream) : stream_(stream) { stream_.samples_own_path_ = true; }
    OwnPath(const OwnPath&) = delete;
    OwnPath& operator=(const OwnPath&) = delete;
    ~OwnPath() { stream_.samples_own_path_ = false; }

   private:
    Stream& stream_;
  };

 private:
  static constexpr size_t kBytesKeptBack = 1024;
  static constexpr uint16_t kNoPathSlot = UINT16_MAX;

  // Mapped on first use, as most threads of most recordings have no need of it.
  struct ProbeTables {
    PathMemo paths;
    uint64_t unloadings;  // when `paths` was last cleared
    uint64_t subject_keys[ring::kSubjectSlots];
    char subject_name[4096];
    bool has_python[ring::kPathSlots];  // for the paths of GPU and MPI calls
    uint64_t python_paths[ring::kPythonPathSlots];
  };
  enum class Unwinding {
    kRepeatable,  // the return addresses alone decide the path
    kWhole,
    kCut,
  };

  // The recorder's processor read these lines last, and taking one back from it costs more than an event
  // does.
  static void fetch_ahead(const uint8_t* place) { processor::prefetch_to_write(place + 512); }

  Unwinding unwind(const unwind::Registers& registers);
  Unwinding unwind_native(OwnMemory& memory, const unwind::Registers& registers);
  bool keep_from(CallSite site);
  void drop_innermost_in(std::span<const void* const> modules);
  void finish_stack(Unwinding unwinding);
  size_t choose_call_site(ring::Topic topic, CallSite site, PathMemo& paths);
  bool prepare_call(ring::Topic topic, const CallOrigin& origin, ring::EventHead& head);
  void forget_calls();
  bool recall_call(ProbeTables& tables, ring::Topic topic, CallSite site, ring::EventHead& head);
  void choose_call(ProbeTables& tables, ring::Topic topic, const CallOrigin& origin, ring::EventHead& head);
  static bool claim_slot(ProbeTables& tables, size_t native_slot, ring::EventHead& head);
  ProbeTables* probe_tables();
  ProbeTables* current_probe_tables();
  void drop_probe_tables();

  template <class Body>
  uint8_t* add(const Body& body, size_t extra, Patience patience);
  template <class Body>
  bool add_with(const Body& body, const void* extra, size_t size, Patience patience);
  bool add_python_frames(OwnMemory& memory, bool is_cut);
  bool wait_for_recorder();
  bool send_thread(Patience patience);
  bool send_news(Patience patience);
  bool send_stack(Patience patience);
  bool send_name(std::string_view name, uint32_t& slot);

  const Channel* channel_ = nullptr;
  ring::Writer writer_;
  StackBounds stack_;
  ring::ThreadRecord thread_{};
  bool is_thread_sent_ = false;
  bool was_guessed_ = false;
  bool are_names_cleared_ = false;
  bool samples_own_path_ = false;
  bool has_python_calls_ = false;  // some remembered path has, or had
  ProbeTables* probe_tables_ = nullptr;
  uint32_t last_heartbeat_ = 0;
  int64_t last_heartbeat_ns_ = 0;

  FrameBuffer chosen_;  // innermost first
  FrameBuffer sent_;    // outermost first
  ModuleTable modules_;
  PythonStack python_;
  uint64_t name_hashes_[ring::kNameSlots];
  causal::FrameSpaces spaces_;
};

[[gnu::always_inline]] inline bool Stream::add_event(ring::Topic topic, ring::EventHead head,
                                                     std::span<const uint64_t> words, std::string_view text) {
  const size_t size = sizeof head + words.size_bytes() + text.size();
  uint8_t* place = nullptr;
  while ((place = writer_.add(ring::TopicRecord{topic}, size, kBytesKeptBack)) == nullptr) {
    if (!wait_for_recorder()) return false;
  }
  fetch_ahead(place);
  std::memcpy(place, &head, sizeof head);
  place += sizeof head;
  for (const uint64_t word : words) {
    std::memcpy(place, &word, sizeof word);
    place += sizeof word;
    asm("" : "+r"(place));  // keeps a loop of one or two turns from becoming a call
  }
  if (!text.empty()) std::memcpy(place, text.data(), text.size());
  writer_.publish();
  return true;
}

[[gnu::always_inline]] inline bool Stream::try_short_event(ring::Topic topic, ring::EventHead head,
                                                           std::string_view text) {
  const size_t size = text.size();
  if (!is_thread_sent_ || size > 32) return false;
  uint8_t* place = writer_.add(ring::TopicRecord{topic}, sizeof head + size, kBytesKeptBack);
  if (place == nullptr) return false;
  fetch_ahead(place);
  std::memcpy(place, &head, sizeof head);
  // Two pieces that may overlap cover the text with no loop.
  const auto copy_ends = [&](size_t piece) __attribute__((always_inline)) {
    __builtin_memcpy(place + sizeof head, text.data(), piece);
    __builtin_memcpy(place + sizeof head + size - piece, text.data() + size - piece, piece);
  };
  if (size >= 8) {
    size > 16 ? copy_ends(16) : copy_ends(8);
  } else if (size >= 2) {
    size >= 4 ? copy_ends(4) : copy_ends(2);
  } else if (size == 1) {
    copy_ends(1);
  }
  writer_.publish();
  return true;
}

[[gnu::always_inline]] inline bool Stream::try_call(ring::Topic topic, ring::EventHead head,
                                                    std::span<const uint64_t> words, CallSite site) {
  if (!is_thread_sent_ || (site != nullptr && (has_python_calls_ || !try_expected_path(topic, head, site))))
    return false;
  uint8_t* place = writer_.add(ring::TopicRecord{topic}, sizeof head + words.size_bytes(), kBytesKeptBack);
  if (place == nullptr) return false;
  fetch_ahead(place);
  // Field by field, since a load that spans several recent stores must wait for them.
  auto* fields = reinterpret_cast<volatile ring::EventHead*>(place);
  fields->ticks = head.ticks;
  fields->number = head.number;
  fields->kind = head.kind;
  fields->path_use = head.path_use;
  fields->path_slot = head.path_slot;
  auto* rest = reinterpret_cast<volatile uint64_t*>(place + sizeof head);
  for (const uint64_t word : words) *rest++ = word;
  writer_.publish();
  return true;
}

}  // namespace wavelens::runtime
