// wavelens's API for C++11 and later: the calls of wavelens.h for any kind of string, and scope guards.
#ifndef WAVELENS_WAVELENS_HPP
#define WAVELENS_WAVELENS_HPP

#include "wavelens.h"

namespace wavelens {
inline namespace api_1 {

// A view of a C string, or of anything with data() and size(), such as std::string and std::string_view.
class Name {
 public:
  Name(const char* text) noexcept : data_(text), size_(kUpToZero) {}
  template <class Text, class = decltype(static_cast<const Text*>(nullptr)->size())>
  Name(const Text& text) noexcept : data_(text.data()), size_(text.size()) {}

  const char* data() const noexcept { return data_; }
  size_t size() const noexcept { return size_ == kUpToZero ? wavelens_length_(data_) : size_; }

 private:
  static constexpr size_t kUpToZero = ~size_t{0};

  const char* data_;
  size_t size_;
};

inline bool is_active() noexcept {
  return wavelens_is_active() != 0;
}

inline void region_begin(Name name) noexcept {
  const wavelens_api_1* table;
  if (wavelens_find_(&table)) table->region_begin(name.data(), name.size());
}

inline void region_end() noexcept {
  wavelens_region_end();
}

inline void mark(Name name) noexcept {
  const wavelens_api_1* table;
  if (wavelens_find_(&table)) table->mark(name.data(), name.size());
}

inline void counter(Name name, double value) noexcept {
  const wavelens_api_1* table;
  if (wavelens_find_(&table)) table->counter(name.data(), name.size(), value);
}

inline void thread_name(Name name) noexcept {
  const wavelens_api_1* table;
  if (wavelens_find_(&table)) table->thread_name(name.data(), name.size());
}

inline void pause() noexcept {
  wavelens_pause();
}

inline void resume() noexcept {
  wavelens_resume();
}

inline void progress(Name name) noexcept {
  const wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->progress(name.data(), name.size());
}

inline void latency_begin(Name name) noexcept {
  const wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->latency_begin(name.data(), name.size());
}

inline void latency_end(Name name) noexcept {
  const wavelens_api_2* table;
  if (wavelens_find_2_(&table)) table->latency_end(name.data(), name.size());
}

// One request of a latency point, for as long as it lives. The name must outlive it.
class Latency {
 public:
  explicit Latency(const char* name) noexcept : name_(name) { latency_begin(name_); }
  Latency(const Latency&) = delete;
  Latency& operator=(const Latency&) = delete;
  ~Latency() { latency_end(name_); }

 private:
  const char* name_;
};

// A region for as long as it lives. It must end on the thread where it began.
class Region {
 public:
  explicit Region(Name name) noexcept { region_begin(name); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { region_end(); }
};

// Pauses, and resumes when it goes.
class Paused {
 public:
  Paused() noexcept { pause(); }
  Paused(const Paused&) = delete;
  Paused& operator=(const Paused&) = delete;
  ~Paused() { resume(); }
};

// Resumes, and pauses when it goes: for a run under `wavelens record --paused`.
class Resumed {
 public:
  Resumed() noexcept { resume(); }
  Resumed(const Resumed&) = delete;
  Resumed& operator=(const Resumed&) = delete;
  ~Resumed() { pause(); }
};

}  // namespace api_1
}  // namespace wavelens

#define WAVELENS_PASTE_(a, b) a##b
#define WAVELENS_JOIN_(a, b) WAVELENS_PASTE_(a, b)

// A region from here to the end of the block.
#define WAVELENS_REGION(name) const ::wavelens::Region WAVELENS_JOIN_(wavelens_region_, __LINE__)(name)

#endif
