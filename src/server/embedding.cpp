#include "server/embedding.hpp"

#include <algorithm>

#include "server/gzip.hpp"

namespace wavelens::server {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i) bits = bits << 8 | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

void Embedding::add(const Question& question) {
  if (!keys_.contains(question.key())) add(question, answer(snapshot_, question));
}

void Embedding::add(const Question& question, std::string_view json) {
  const auto [key, is_new] = keys_.insert(question.key());
  if (is_new) lines_.append(analysis::render::to_json(*key)).append("\n").append(json).append("\n");
}

void Embedding::note(std::string text) {
  if (std::find(notes_.begin(), notes_.end(), text) == notes_.end()) notes_.push_back(std::move(text));
}

std::string Embedding::pack() {
  Json json;
  json.array([&] {
    for (const std::string& text : notes_) json.value(text);
  });
  add({"notes"}, json.take());
  return base64(gzip(lines_, 6));
}

}  // namespace wavelens::server
