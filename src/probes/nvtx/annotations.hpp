// NVTX's annotations in wavelens's terms: a pushed range is a region, a started one is a range, and one of
// NCCL's is an API call or a collective.
#pragma once

#include <cstdint>
#include <string_view>

#include "format/probe_records.hpp"
#include "probes/nvtx/payloads.hpp"

namespace wavelens::nvtx {

struct Domain;  // null is the default one

// As UTF-8, and as "domain:text" outside the default domain.
class Name {
 public:
  Name(const Domain* domain, const char* text);
  Name(const Domain* domain, const wchar_t* text);
  Name(const Name&) = delete;
  Name& operator=(const Name&) = delete;
  ~Name() = default;

  std::string_view text() const { return text_; }

 private:
  void begin(const Domain* domain);
  void append(std::string_view part);

  std::string_view text_;
  char buffer_[ring::kLongestAnnotation];
};

// False if the process is not being recorded.
bool connect();

// Both live as long as the process, and the same name gives the same one.
const Domain* make_domain(const Name& name);
const char* keep_text(const Name& name);
bool is_nccl(const Domain* domain);
// Its calls are GPU work, unlike the program's own annotations.
bool wants_nccl();

void mark(const Name& name);
void push(const Domain* domain, const Name& name);
// With bytes that are not negative, it is a collective. The name must last until the pop.
void push_call(const Domain* domain, const char* name, const Payload& payload);
// The name of the range that this thread pushed last, if that is a call.
std::string_view innermost_call();
void pop(const Domain* domain);
uint64_t start(const Name& name);
void end(uint64_t range);
void name_thread(uint32_t tid, const Name& name);

}  // namespace wavelens::nvtx
