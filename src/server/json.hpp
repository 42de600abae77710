#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/render/data_formats.hpp"

namespace wavelens::server {

// Writes compact JSON. Wherever a value is wanted, a function that writes one will do.
class Json {
 public:
  void value(std::string_view text) { raw(analysis::render::to_json(text)); }
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool flag) { raw(flag ? "true" : "false"); }
  void value(double number) { raw(analysis::render::to_json(number)); }
  void value(std::nullopt_t) { raw("null"); }
  void value(std::integral auto number) {
    char digits[24];
    raw({digits, std::to_chars(digits, std::end(digits), number).ptr});
  }
  template <class Content>
  void value(const std::optional<Content>& content) {
    content ? value(*content) : value(std::nullopt);
  }
  void value(const std::invocable auto& write) { write(); }

  // A value that is JSON already.
  void raw(std::string_view json) {
    if (!text_.empty() && text_.back() != '[' && text_.back() != '{' && text_.back() != ':') text_ += ',';
    text_ += json;
  }

  void object(const auto& write_fields) {
    raw("{");
    write_fields();
    text_ += '}';
  }
  void array(const auto& write_values) {
    raw("[");
    write_values();
    text_ += ']';
  }
  void tuple(const auto&... values) {
    array([&] { (value(values), ...); });
  }

  void field(std::string_view name, const auto& content) {
    value(name);
    text_ += ':';
    value(content);
  }
  // A field that is an array, with what `write` writes for each item.
  void list(std::string_view name, const auto& items, const auto& write) {
    field(name, [&] {
      array([&] {
        for (const auto& item : items) write(item);
      });
    });
  }
  void list(std::string_view name, const auto& items) {
    list(name, items, [&](const auto& item) { value(item); });
  }
  // The same, with an object for each item, whose fields `write` writes.
  void objects(std::string_view name, const auto& items, const auto& write) {
    list(name, items, [&](const auto& item) { object([&] { write(item); }); });
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

}  // namespace wavelens::server
