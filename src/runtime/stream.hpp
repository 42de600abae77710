#pragma once

#include <span>
#include <string_view>

#include "format/ring.hpp"
#include "format/ring_records.hpp"
#include "runtime/channel.hpp"
#include "runtime/frame_buffer.hpp"
#include "runtime/module_table.hpp"
#include "runtime/own_memory.hpp"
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
// To write about a stack, first choose it, then call a write function.
class Stream {
 public:
  void attach(const Channel& channel, const ring::Writer& writer);
  void begin_thread(uint32_t tid, const StackBounds& stack, const ring::ThreadClocks& start);
  void end_thread(const ring::ThreadClocks& end);
  void check_thread_name();

  void choose_stack(const unwind::Registers& registers);
  void choose_label(ring::Label label);
  // Edits of the chosen stack.
  void keep_outermost(size_t count);
  void drop_innermost_in(std::span<const void* const> modules);
  void add_innermost(uint64_t frame);
  void add_innermost_function(const void* function);

  // Each returns false if the ring was full.
  bool write_sample(uint64_t ticks, int64_t cpu_ns, uint64_t flags, Patience patience);
  bool write_span(ring::SpanRecord span, std::string_view name, std::span<const ring::SpanValue> values);
  // The record is `head` and then `tail`. The chosen stack goes before it only if `has_stack`.
  bool write_topic(ring::Topic topic, std::span<const std::byte> head, std::string_view tail, bool has_stack,
                   Patience patience);
  bool write_loss(uint64_t count, std::span<const std::string_view> texts);

 private:
  template <class Body>
  uint8_t* add(const Body& body, size_t extra, Patience patience);
  template <class Body>
  bool add_with(const Body& body, const void* extra, size_t size, Patience patience);
  void add_python_frames(OwnMemory& memory, bool is_cut);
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
  uint32_t last_heartbeat_ = 0;
  int64_t last_heartbeat_ns_ = 0;

  FrameBuffer chosen_;  // innermost first
  FrameBuffer sent_;    // outermost first
  ModuleTable modules_;
  PythonStack python_;
  uint64_t name_hashes_[ring::kNameSlots];
};

}  // namespace wavelens::runtime
