#include "probes/nvtx/annotations.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "format/elf_image.hpp"
#include "probes/gpu/tracer.hpp"
#include "probes/nvtx/communicators.hpp"

namespace wavelens::nvtx {

// A kept text, which follows it in memory. Any of them can serve as a domain.
struct Domain {
  const Domain* next;
  size_t size;

  const char* data() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view text() const { return {data(), size}; }
};

namespace {

constinit gpu::Tracer tracer(ring::GpuSource::kCuda);
const wavelens_api_1* api = nullptr;
constinit std::atomic<const Domain*> kept_texts[4096] = {};

// Each domain has a stack of its own, but a thread's regions nest. So one that is popped from under another
// domain's lasts until that has ended too.
struct Pushed {
  const Domain* domain;
  gpu::Call call;  // with no name, it is a region
  uint64_t communicator;
  bool has_ended;
};

struct PushedRanges {
  static constexpr size_t kDeepest = 64;  // deeper ones are regions, and their domains are not told apart
  size_t depth;
  Pushed ranges[kDeepest];
};

// A probe is loaded late, when the loader may have no static thread-local space left.
[[gnu::tls_model("global-dynamic")]] constinit thread_local PushedRanges pushed{};

// It takes no lock, which a child of fork might find held.
const Domain* keep(std::string_view text) {
  std::atomic<const Domain*>& list =
      kept_texts[format::hash_bytes(text.data(), text.size()) % std::size(kept_texts)];
  Domain* fresh = nullptr;
  for (const Domain* first = list;;) {
    for (const Domain* known = first; known != nullptr; known = known->next) {
      if (known->text() != text) continue;
      std::free(fresh);
      return known;
    }
    if (fresh == nullptr) fresh = static_cast<Domain*>(std::calloc(1, sizeof(Domain) + text.size() + 1));
    if (fresh == nullptr) return nullptr;
    *fresh = {first, text.size()};
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(fresh + 1));
    if (list.compare_exchange_strong(first, fresh)) return fresh;
  }
}

}  // namespace

Name::Name(const Domain* domain, const char* text) : text_(text == nullptr ? "" : text) {
  if (domain == nullptr) return;
  const std::string_view own = text_;
  begin(domain);
  append(own);
}

Name::Name(const Domain* domain, const wchar_t* text) {
  begin(domain);
  for (; text != nullptr && *text != 0; ++text) {
    const auto code = static_cast<uint32_t>(*text) & 0x1FFFFF;
    const size_t tail = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
    char bytes[4] = {static_cast<char>(kLeads[tail] | code >> 6 * tail)};
    for (size_t i = 1; i <= tail; ++i) bytes[i] = static_cast<char>(0x80 | (code >> 6 * (tail - i) & 0x3F));
    append({bytes, tail + 1});
  }
}

void Name::begin(const Domain* domain) {
  text_ = "";
  if (domain == nullptr) return;
  append(domain->text());
  append(":");
}

void Name::append(std::string_view part) {
  const size_t size = std::min(part.size(), sizeof buffer_ - text_.size());
  std::copy_n(part.data(), size, buffer_ + text_.size());
  text_ = {buffer_, text_.size() + size};
}

bool connect() {
  const int saved_errno = errno;
  if (api == nullptr && tracer.connect_for_annotations()) api = &tracer.host().api();
  dlerror();
  errno = saved_errno;
  return api != nullptr;
}

const Domain* make_domain(const Name& name) {
  return name.text().empty() ? nullptr : keep(name.text());
}

const char* keep_text(const Name& name) {
  const Domain* kept = keep(name.text());
  return kept != nullptr ? kept->data() : nullptr;
}

bool is_nccl(const Domain* domain) {
  return domain != nullptr && domain->text() == "NCCL";
}

bool wants_nccl() {
  return tracer.records_gpus();
}

void mark(const Name& name) {
  api->mark(name.text().data(), name.text().size());
}

void push(const Domain* domain, const Name& name) {
  PushedRanges& stack = pushed;
  if (stack.depth < PushedRanges::kDeepest) stack.ranges[stack.depth] = {domain, {}, 0, false};
  ++stack.depth;
  api->region_begin(name.text().data(), name.text().size());
}

void push_call(const Domain* domain, const char* name, const Payload& payload) {
  PushedRanges& stack = pushed;
  if (stack.depth >= PushedRanges::kDeepest || name == nullptr) return push(domain, {domain, name});
  const gpu::Call call{name, 0, payload.bytes >= 0 ? gpu::CallKind::kCollective : gpu::CallKind::kOther,
                       payload.bytes};
  stack.ranges[stack.depth++] = {domain, call, payload.communicator, false};
  gpu::enter_collective_call(tracer, call);
}

std::string_view innermost_call() {
  const PushedRanges& stack = pushed;
  if (stack.depth == 0 || stack.depth > PushedRanges::kDeepest) return {};
  const char* name = stack.ranges[stack.depth - 1].call.name;
  return name != nullptr ? name : "";
}

// One that matches no push is ignored, as NVTX has it.
void pop(const Domain* domain) {
  PushedRanges& stack = pushed;
  if (stack.depth > PushedRanges::kDeepest) {
    --stack.depth;
    return api->region_end();
  }
  for (size_t depth = stack.depth; depth > 0; --depth) {
    Pushed& range = stack.ranges[depth - 1];
    if (range.has_ended || range.domain != domain) continue;
    range.has_ended = true;
    break;
  }
  for (; stack.depth > 0 && stack.ranges[stack.depth - 1].has_ended; --stack.depth) {
    const Pushed& range = stack.ranges[stack.depth - 1];
    range.call.name != nullptr
        ? gpu::leave_collective_call(tracer, range.call, communicator_of(range.communicator))
        : api->region_end();
  }
}

uint64_t start(const Name& name) {
  return tracer.start_range(name.text());
}

void end(uint64_t range) {
  tracer.end_range(range);
}

// A thread can name only itself. Programs pass its kernel id, or else the low half of pthread_self().
void name_thread(uint32_t tid, const Name& name) {
  if (tid == raw_syscall(SYS_gettid) || tid == static_cast<uint32_t>(pthread_self()))
    api->thread_name(name.text().data(), name.text().size());
}

}  // namespace wavelens::nvtx
