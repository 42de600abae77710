// What a probe that follows a vendor's objects itself needs in place of the C++ runtime's containers. Each is
// a plain value that starts empty and has no destructor, and none has a lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#include "base/hash.hpp"

namespace wavelens::gpu {

// Null if there is no memory. Release it with free.
template <class Value>
Value* make_copy(const Value& value) {
  void* memory = std::malloc(sizeof(Value));  // NOLINT(bugprone-sizeof-expression)
  return memory == nullptr ? nullptr : new (memory) Value(value);
}

// Of trivially copyable values.
template <class Value>
class Vector {
 public:
  Value* begin() const { return values_; }
  Value* end() const { return values_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Value& back() const { return values_[size_ - 1]; }

  // These return false if there is no memory.
  bool push(const Value& value) { return insert(size_, value); }
  bool insert(size_t index, const Value& value) {
    if (size_ == capacity_ && !grow()) return false;
    std::memmove(values_ + index + 1, values_ + index, (size_++ - index) * kValueBytes);
    values_[index] = value;
    return true;
  }

  void erase(Value* first, Value* last) { size_ = std::copy(last, end(), first) - begin(); }
  template <class Test>
  void erase_if(Test test) {
    size_ = std::remove_if(begin(), end(), test) - begin();
  }
  void clear() { size_ = 0; }
  void release() {
    std::free(values_);
    *this = {};
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-dynamic-static-initializers)
  static constexpr size_t kValueBytes = sizeof(Value);

  bool grow() {
    const size_t capacity = std::max<size_t>(2 * capacity_, 4);
    void* memory = std::realloc(values_, capacity * kValueBytes);
    if (memory == nullptr) return false;
    values_ = static_cast<Value*>(memory);
    capacity_ = capacity;
    return true;
  }

  Value* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// From a vendor's handles to values, which stay where they are until they are erased.
template <class Value>
class HandleMap {
 public:
  Value* find(const void* handle) const {
    Node* node = buckets_ == nullptr ? nullptr : *link_to(handle);
    return node == nullptr ? nullptr : &node->value;
  }

  // Null if there is no memory.
  Value* find_or_add(const void* handle) {
    if (Value* known = find(handle)) return known;
    if (size_ == bucket_count_ && !grow()) return nullptr;
    Node* node = *link_to(handle) = make_copy(Node{handle});
    size_ += node == nullptr ? 0 : 1;
    return node == nullptr ? nullptr : &node->value;
  }

  void erase(const void* handle) {
    if (find(handle) == nullptr) return;
    Node** link = link_to(handle);
    Node* node = *link;
    *link = node->next;
    std::free(node);
    --size_;
  }

  // `visit(handle, value)` may erase that handle.
  template <class Visit>
  void for_each(Visit visit) {
    for (size_t i = 0; i < bucket_count_; ++i) {
      for (Node *node = buckets_[i], *next = nullptr; node != nullptr; node = next) {
        next = node->next;
        visit(node->handle, node->value);
      }
    }
  }

 private:
  struct Node {
    const void* handle;
    Node* next = nullptr;
    Value value{};
  };

  Node** link_to(const void* handle) const {
    Node** link = &buckets_[mix_bits(reinterpret_cast<uintptr_t>(handle)) & (bucket_count_ - 1)];
    while (*link != nullptr && (*link)->handle != handle) link = &(*link)->next;
    return link;
  }

  bool grow() {
    HandleMap larger = *this;
    larger.bucket_count_ = std::max<size_t>(2 * bucket_count_, 16);
    larger.buckets_ = static_cast<Node**>(std::calloc(larger.bucket_count_, sizeof(void*)));
    if (larger.buckets_ == nullptr) return false;
    for (size_t i = 0; i < bucket_count_; ++i) {
      while (Node* node = buckets_[i]) {
        buckets_[i] = node->next;
        node->next = nullptr;
        *larger.link_to(node->handle) = node;
      }
    }
    std::free(buckets_);
    *this = larger;
    return true;
  }

  Node** buckets_ = nullptr;
  size_t bucket_count_ = 0;
  size_t size_ = 0;
};

// Keeps one copy of each name for good, since work may outlive the object that named it.
class NamePool {
 public:
  // Empty if there is no memory.
  std::string_view keep(std::string_view name) {
    const auto index =
        static_cast<size_t>(std::lower_bound(names_.begin(), names_.end(), name) - names_.begin());
    if (index < names_.size() && names_.begin()[index] == name) return names_.begin()[index];
    char* copy = strndup(name.data(), name.size());
    if (copy != nullptr && names_.insert(index, copy)) return copy;
    std::free(copy);
    return {};
  }

 private:
  Vector<std::string_view> names_;  // sorted
};

}  // namespace wavelens::gpu
