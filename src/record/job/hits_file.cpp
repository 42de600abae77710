#include "record/job/hits_file.hpp"

namespace wavelens::record {
namespace {

using Counts = decltype(ModuleHits::addresses);

void put_number(std::string& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void put_text(std::string& bytes, const std::string& text) {
  put_number(bytes, text.size());
  bytes += text;
}

void put_counts(std::string& bytes, const Counts& counts) {
  put_number(bytes, counts.size());
  for (const auto& [address, count] : counts) {
    put_number(bytes, address);
    put_number(bytes, count);
  }
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool is_sound() const { return is_sound_; }

  uint64_t number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return number;
    }
    is_sound_ = false;
    return 0;
  }

  std::string text() {
    const uint64_t size = number();
    is_sound_ &= size <= rest_.size();
    std::string text(rest_.substr(0, size));
    rest_.remove_prefix(text.size());
    return text;
  }

  void add_counts(Counts& counts) {
    for (uint64_t left = number(); left != 0 && is_sound_; --left) {
      const uint64_t address = number();
      const uint64_t count = number();
      if (is_sound_) counts[address] += count;
    }
  }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace

std::string hits_as_bytes(const Hits& hits) {
  std::string bytes;
  for (const auto& [id, module] : hits) {
    put_text(bytes, id);
    put_number(bytes, static_cast<uint64_t>(module.module.kind));
    put_text(bytes, module.module.path);
    put_counts(bytes, module.addresses);
    put_counts(bytes, module.calls);
  }
  return bytes;
}

void add_hits_from_bytes(Hits& hits, std::string_view bytes) {
  for (Cursor cursor(bytes);;) {
    format::Module module{cursor.text(), static_cast<format::ModuleKind>(cursor.number()), cursor.text()};
    // An id becomes the name of a file.
    if (!cursor.is_sound() || module.id.find('/') != std::string::npos) return;
    const auto [entry, is_new] = hits.try_emplace(module.id);
    if (is_new) entry->second.module = std::move(module);
    cursor.add_counts(entry->second.addresses);
    cursor.add_counts(entry->second.calls);
  }
}

}  // namespace wavelens::record
