// The runtime's side of include/wavelens/wavelens.h.

#include <pthread.h>

#include <algorithm>
#include <bit>

#include "format/elf_image.hpp"
#include "runtime/causal/board.hpp"
#include "runtime/causal/progress.hpp"
#include "runtime/event_writing.hpp"
#include "runtime/libc.hpp"

#define WAVELENS_ONLY_THE_TABLE
#include <wavelens/wavelens.h>

namespace wavelens::runtime {
namespace {

using ring::Annotation;

// Depths count from 1.
struct OpenRegions {
  uint32_t depth;
  uint32_t deepest_written;  // no region deeper than this has had its beginning written
  uint32_t chosen_depth;     // of the outermost one that --region names, or 0
  uint32_t count;            // of those that have ended the quick way
  bool has_exit_handler;
  Thread* quick_thread;  // null if the quick way is closed
};

thread_local OpenRegions open_regions;
std::atomic<uint32_t> threads_in_chosen_region;
pthread_key_t exit_key;
bool has_exit_key = false;
std::atomic<bool> is_in_use;

std::string_view text_of(const char* name, size_t size) {
  return {name, std::min(size, ring::kLongestAnnotation)};
}

bool is_measuring() {
  return this_process.has_own_rings && process.channel.pauses() == 0;
}

void write(Annotation kind, std::string_view text = {}, std::span<const uint64_t> words = {},
           CallSite site = nullptr) {
  with_event_stream([=](Stream& stream) {
    return stream.name_thread() &&
           stream.write_event(ring::Topic::kAnnotation, event_head(kind, process.ticks()), words, text, site);
  });
}

void write_edge(Annotation kind, uint32_t depth, std::string_view name) {
  with_event_stream([=](Stream& stream) {
    return stream.name_thread() &&
           stream.add_event(ring::Topic::kAnnotation, event_head(kind, process.ticks(), depth), {}, name);
  });
}

// The usual case, which makes no call and so saves no registers.
[[gnu::always_inline]] inline bool write_edge_quickly(Annotation kind, uint32_t depth,
                                                      std::string_view name) {
  Thread* thread = open_regions.quick_thread;
  const uint64_t ticks = read_ticks(TickSource::kProcessor);
  const Sampler::StreamUse use(thread->sampler);
  return use &&
         thread->stream.try_short_event(ring::Topic::kAnnotation, event_head(kind, ticks, depth), name);
}

// The quick way leaves the samples that it held off to a later event, such as this empty one.
[[gnu::noinline]] void catch_up() {
  with_event_stream([](Stream&) { return true; });
}

// Two threads may cross the region's edge at once, so each looks again after it has set the bit.
void follow_chosen_region() {
  if (!may_write_events()) return;
  std::atomic<uint32_t>& pauses = process.channel.header().pauses;
  for (bool is_settled = false; !is_settled;) {
    const bool is_outside = threads_in_chosen_region == 0;
    is_outside ? pauses.fetch_or(ring::kOutsideRegion) : pauses.fetch_and(~uint32_t{ring::kOutsideRegion});
    is_settled = is_outside == (threads_in_chosen_region == 0);
  }
}

[[gnu::noinline]] void enter_if_chosen(const char* name, size_t size) {
  if (open_regions.chosen_depth != 0 || format::hash_bytes(name, size) != process.settings.session.region)
    return;
  open_regions.chosen_depth = open_regions.depth;
  ++threads_in_chosen_region;
  follow_chosen_region();
}

[[gnu::noinline]] void leave_chosen_region() {
  open_regions.chosen_depth = 0;
  --threads_in_chosen_region;
  follow_chosen_region();
}

[[gnu::noinline]] void prepare_thread() {
  open_regions.has_exit_handler = true;
  if (!has_exit_key || pthread_setspecific(exit_key, &open_regions) != 0) return;
  const ring::Session& session = process.settings.session;
  if (session.tick_source == TickSource::kProcessor && session.region == 0)
    open_regions.quick_thread = Thread::current();
}

void at_thread_exit(void*) {
  if (open_regions.deepest_written != 0) write(Annotation::kThreadExit);
  if (open_regions.chosen_depth != 0) leave_chosen_region();
  open_regions = {.has_exit_handler = true};
}

[[gnu::noinline]] void begin_region_fully(const char* name, size_t size) {
  OpenRegions& open = open_regions;
  const uint32_t depth = ++open.depth;
  if (!open.has_exit_handler) prepare_thread();
  if (process.settings.session.region != 0) enter_if_chosen(name, size);
  if (!is_measuring()) return;
  open.deepest_written = depth;
  write_edge(Annotation::kBegin, depth, text_of(name, size));
}

// An end is written even in a pause, if its beginning may have been.
[[gnu::noinline]] void end_region_fully() {
  OpenRegions& open = open_regions;
  const uint32_t depth = open.depth;
  if (depth == 0) {
    if (is_measuring()) write(Annotation::kStrayEnd);
    return;
  }
  open.depth = depth - 1;
  if (depth <= open.deepest_written) {
    open.deepest_written = depth - 1;
    write_edge(Annotation::kEnd, depth, {});
  }
  if (depth == open.chosen_depth) leave_chosen_region();
}

void begin_region(const char* name, size_t size) {
  OpenRegions& open = open_regions;
  const uint32_t depth = open.depth + 1;
  if (open.quick_thread == nullptr) return begin_region_fully(name, size);
  if (is_measuring()) {
    if (!write_edge_quickly(Annotation::kBegin, depth, {name, size})) return begin_region_fully(name, size);
    open.deepest_written = depth;
  }
  open.depth = depth;
}

void end_region() {
  constexpr uint32_t kRegionsForEachCatchUp = 16;
  OpenRegions& open = open_regions;
  const uint32_t depth = open.depth;
  if (open.quick_thread == nullptr || depth == 0) return end_region_fully();
  if (depth > open.deepest_written) {
    open.depth = depth - 1;
    return;
  }
  if (!this_process.has_own_rings || !write_edge_quickly(Annotation::kEnd, depth, {}))
    return end_region_fully();
  open.deepest_written = open.depth = depth - 1;
  if (++open.count % kRegionsForEachCatchUp == 0) catch_up();
}

void mark(const char* name, size_t size) {
  if (is_measuring()) write(Annotation::kMark, text_of(name, size), {}, site_of(__builtin_frame_address(0)));
}

void set_counter(const char* name, size_t size, double value) {
  const auto word = std::bit_cast<uint64_t>(value);
  if (is_measuring()) write(Annotation::kCounter, text_of(name, size), {&word, 1});
}

void name_thread(const char* name, size_t size) {
  write(Annotation::kThreadName, text_of(name, size));
}

void pause() {
  if (!may_write_events()) return;
  process.channel.header().was_paused = 1;
  process.channel.header().pauses.fetch_or(ring::kOnHold);
}

void resume() {
  if (!may_write_events()) return;
  ring::SegmentHeader& header = process.channel.header();
  header.pauses.fetch_and(~uint32_t{ring::kOnHold});
  if (header.resting_probes != 0)
    header.wait_for_resting_probes(raw_clock_ns(CLOCK_MONOTONIC) + ring::kLongestWaking);
}

constexpr wavelens_api_1 kTable = {begin_region, end_region, mark, set_counter, name_thread, pause, resume};

// The regions that were open go on in the child, but belong to the parent's recording.
void restart_in_child() {
  open_regions.deepest_written = 0;
  if (open_regions.quick_thread != nullptr) open_regions.quick_thread = Thread::current();
  threads_in_chosen_region = open_regions.chosen_depth != 0 ? 1 : 0;
  if (process.settings.session.region != 0) follow_chosen_region();
  if (is_in_use && may_write_events()) process.channel.header().expects_bursts = 1;
}

[[gnu::destructor]] void write_exit() {
  if (is_in_use) write(Annotation::kExit);
}

size_t hand_over_table(const void* table, char* out, size_t size) {
  constexpr size_t kPointerBytes = sizeof(void*);
  if (size > kPointerBytes) {
    std::memcpy(out, &table, kPointerBytes);
    out[kPointerBytes] = 0;
  }
  return kPointerBytes + 1;
}

// For `catch --timeout`. The flag is read first, so that threads do not fight over its cache line.
void note_progress(const char*, size_t) {
  if (!may_write_events()) return;
  std::atomic<uint32_t>& flag = process.channel.header().has_progressed;
  if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
}

constexpr wavelens_api_2 kSignsOfLife = {note_progress, [](const char*, size_t) {}, note_progress};

}  // namespace

const wavelens_api_1& use_public_api() {
  is_in_use = true;
  process.channel.header().expects_bursts = 1;
  return kTable;
}

// The key is made early, since setting one of the first few allocates nothing.
void prepare_annotations() {
  has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
  libc().register_atfork(nullptr, nullptr, restart_in_child, nullptr);
}

}  // namespace wavelens::runtime

// A program asks for the table by a name that libc does not know, and so needs no symbol of ours.
WAVELENS_HOOK size_t confstr(int name, char* out, size_t size) noexcept {
  using namespace wavelens::runtime;
  if (name == WAVELENS_API_1_KEY && may_write_events()) return hand_over_table(&use_public_api(), out, size);
  if (name == WAVELENS_API_2_KEY && causal::board != nullptr)
    return hand_over_table(&causal::progress_api(), out, size);
  if (name == WAVELENS_API_2_KEY && process.settings.session.catching != 0 && may_write_events())
    return hand_over_table(&kSignsOfLife, out, size);
  return libc().configuration_text(name, out, size);
}
