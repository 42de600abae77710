// Lists of words, as exec takes them, for code that has no C library.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <string_view>

#include "base/raw_syscall.hpp"

namespace wavelens::instrument {

using Words = char* const*;

// Fresh memory, which is zero. It is given back unless it is kept.
class Pages {
 public:
  explicit Pages(size_t size)
      : size_(size),
        bytes_(raw_mmap(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() {
    if (bytes_ != nullptr) raw_syscall(SYS_munmap, bytes_, size_);
  }

  explicit operator bool() const { return bytes_ != nullptr; }
  char* bytes() const { return static_cast<char*>(bytes_); }
  char** words() const { return static_cast<char**>(bytes_); }
  size_t size() const { return size_; }
  void keep() { bytes_ = nullptr; }

 private:
  size_t size_;
  void* bytes_;
};

inline size_t count_of(Words words) {
  size_t count = 0;
  while (words != nullptr && words[count] != nullptr) ++count;
  return count;
}

inline const char* word_after(const char* word) {
  return word + std::string_view(word).size() + 1;
}

// Points at each of the words that lie one after another in the text. Returns where it stopped.
inline char** list_words(std::string_view text, char** out) {
  for (const char* word = text.data(); word < text.data() + text.size(); word = word_after(word))
    *out++ = const_cast<char*>(word);
  return out;
}

// Whether two entries of an environment are of one variable.
inline bool is_same_variable(const char* a, const char* b) {
  for (; *a == *b && *a != 0; ++a, ++b) {
    if (*a == '=') return true;
  }
  return false;
}

// An environment with some entries set, which lie one after another in a text. It refers to both.
class Environment {
 public:
  Environment(Words original, std::string_view entries)
      : list_((count_of(original) + entries.size() + 1) * sizeof(char*)) {
    if (!list_) return;
    char** end = list_.words();
    for (; original != nullptr && *original != nullptr; ++original) {
      const char* entry = entries.data();
      while (entry < entries.data() + entries.size() && !is_same_variable(entry, *original))
        entry = word_after(entry);
      if (entry >= entries.data() + entries.size()) *end++ = *original;
    }
    list_words(entries, end);
  }

  // Null if there was no memory.
  char** words() const { return list_.words(); }
  void keep() { list_.keep(); }

 private:
  Pages list_;
};

}  // namespace wavelens::instrument
