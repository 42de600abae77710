// Objects as bytes, for a cache that only the same build reads. A class takes part by being trivially
// copyable, or through `void transfer(auto& archive) { archive(its members...); }`, which serves both ways.
#pragma once

#include <cstring>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

namespace wavelens::model {

template <class Value>
concept PlainBytes = std::is_trivially_copyable_v<Value>;

class Packer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string bytes;

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (PlainBytes<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      const_cast<Value&>(value).transfer(*this);
    }
  }
  template <PlainBytes Item>
  void put(const std::vector<Item>& items) {
    put(std::string_view(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)));
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(std::string_view text) {
    put(text.size());
    bytes += text;
  }
};

// Throws Error if the bytes end too soon. Their content is for a checksum to vouch for.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }

  bool is_done() const { return rest_.empty(); }

  template <class Value>
  Value next() {
    Value value{};
    get(value);
    return value;
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) throw Error("a cached file is cut short", "Remove it.");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (PlainBytes<Value>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else {
      value.transfer(*this);
    }
  }
  void get(std::string_view& text) { text = take(next<size_t>()); }
  void get(std::string& text) { text = next<std::string_view>(); }
  template <class Item>
  void get(std::vector<Item>& items) {
    if constexpr (PlainBytes<Item>) {
      const auto bytes = next<std::string_view>();
      items.resize(bytes.size() / sizeof(Item));
      bytes.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
    } else {
      items.clear();
      for (auto count = next<size_t>(); count > 0; --count) get(items.emplace_back());
    }
  }
  template <class Key>
  void get(std::set<Key>& keys) {
    for (auto count = next<size_t>(); count > 0; --count) keys.insert(next<Key>());
  }
  template <class Key, class Value, class Order>
  void get(std::map<Key, Value, Order>& entries) {
    for (auto count = next<size_t>(); count > 0; --count) get(entries[next<Key>()]);
  }

  std::string_view rest_;
};

}  // namespace wavelens::model
