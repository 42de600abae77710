#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "binary/punycode.hpp"
#include "binary/rust_demangle.hpp"
#include "binary/scan.hpp"

namespace wavelens::binary {
namespace {

// Back references can nest, and can double the text at each level.
constexpr int kMaxDepth = 300;
constexpr size_t kMaxSteps = 100'000;
constexpr size_t kMaxNameBytes = 1 << 20;

// By letter.
constexpr std::string_view kBasicTypes[] = {
    "i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
    "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"};

struct NotRust {};

// A recursive-descent parser with one method for each rule of the grammar, which prints as it reads.
class Printer {
 public:
  explicit Printer(std::string_view symbol) : symbol_(symbol), in_(symbol) {}

  std::string name() {
    path(true);
    if (!in_.empty()) silently([&] { path(false); });  // the crate that instantiated it
    require(in_.empty());
    return std::move(out_);
  }

 private:
  class Nested {
   public:
    explicit Nested(Printer& printer) : depth_(printer.depth_) {
      require(++depth_ <= kMaxDepth && ++printer.steps_ <= kMaxSteps && printer.out_.size() <= kMaxNameBytes);
    }
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  static void require(bool condition) {
    if (!condition) throw NotRust{};
  }

  bool eat(std::string_view tag) { return take_prefix(in_, tag); }

  char next() {
    require(!in_.empty());
    return std::exchange(in_, in_.substr(1))[0];
  }

  uint64_t base62() {
    constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (eat("_")) return 0;
    uint64_t value = 0;
    while (!eat("_")) {
      const size_t digit = kDigits.find(next());
      require(digit != std::string_view::npos);
      value = value * 62 + digit;
    }
    return value + 1;
  }

  uint64_t optional_number(std::string_view tag) { return eat(tag) ? base62() + 1 : 0; }

  std::string identifier() {
    const bool is_punycode = eat("u");
    const uint64_t size = eat("0") ? 0 : take_number(in_, 10).value_or(UINT64_MAX);
    eat("_");
    require(size <= in_.size());
    const std::string_view text = std::exchange(in_, in_.substr(size)).substr(0, size);
    const std::optional<std::string> decoded = is_punycode ? decode_punycode(text) : std::string(text);
    require(decoded.has_value());
    return *decoded;
  }

  void silently(auto&& rule) {
    const size_t size = out_.size();
    rule();
    out_.resize(size);
  }

  void back_reference(auto&& rule) {
    const size_t here = symbol_.size() - in_.size() - 1;
    const uint64_t target = base62();
    require(target < here);
    const std::string_view rest = std::exchange(in_, symbol_.substr(target));
    rule();
    in_ = rest;
  }

  size_t list(std::string_view separator, auto&& rule) {
    size_t count = 0;
    for (; !eat("E"); ++count) {
      if (count != 0) out_ += separator;
      rule();
    }
    return count;
  }

  void path(bool is_value) {
    if (open_path(is_value)) out_ += '>';
  }

  // Returns whether it leaves a list of generic arguments open, which a trait's associated types join.
  bool open_path(bool is_value) {
    const Nested nested(*this);
    bool is_open = false;
    const char tag = next();
    if (tag == 'C') {
      optional_number("s");
      out_ += identifier();
    } else if (tag == 'N') {
      nested_path(is_value);
    } else if (tag == 'I') {
      path(is_value);
      out_ += is_value ? "::<" : "<";
      list(", ", [&] { generic_argument(); });
      is_open = true;
    } else if (tag == 'B') {
      back_reference([&] { is_open = open_path(is_value); });
    } else {
      implementation(tag);
    }
    return is_open;
  }

  void nested_path(bool is_value) {
    const char space = next();
    path(is_value);
    const uint64_t number = optional_number("s");
    const std::string name = identifier();
    if (space >= 'A' && space <= 'Z') {
      const std::string kind = space == 'C' ? "closure" : space == 'S' ? "shim" : std::string(1, space);
      out_ += fmt::format("::{{{}{}{}#{}}}", kind, name.empty() ? "" : ":", name, number);
    } else if (!name.empty()) {
      out_.append("::").append(name);
    }
  }

  void implementation(char tag) {
    require(tag == 'M' || tag == 'X' || tag == 'Y');
    if (tag != 'Y') {
      optional_number("s");
      silently([&] { path(false); });
    }
    out_ += '<';
    type();
    if (tag != 'M') {
      out_ += " as ";
      path(false);
    }
    out_ += '>';
  }

  void generic_argument() {
    if (eat("L")) return lifetime(base62());
    if (eat("K")) return constant();
    type();
  }

  // Counted from the innermost that is bound.
  void lifetime(uint64_t index) {
    require(index <= bound_lifetimes_);
    const uint64_t place = bound_lifetimes_ - index;
    out_ += index == 0   ? "'_"
            : place < 26 ? fmt::format("'{:c}", static_cast<char>('a' + place))
                         : fmt::format("'_{}", place);
  }

  void with_binder(auto&& rule) {
    const uint64_t count = optional_number("G");
    require(count <= symbol_.size());
    for (uint64_t i = 0; i < count; ++i) {
      out_ += i == 0 ? "for<" : ", ";
      ++bound_lifetimes_;
      lifetime(1);
    }
    if (count != 0) out_ += "> ";
    rule();
    bound_lifetimes_ -= count;
  }

  void type() {
    const Nested nested(*this);
    const std::string_view before = in_;
    const char tag = next();
    if (tag >= 'a' && tag <= 'z') {
      require(!kBasicTypes[tag - 'a'].empty());
      out_ += kBasicTypes[tag - 'a'];
    } else if (tag == 'R' || tag == 'Q' || tag == 'P' || tag == 'O') {
      pointer_type(tag);
    } else if (tag == 'A' || tag == 'S') {
      array_type(tag == 'A');
    } else if (tag == 'T') {
      out_ += '(';
      out_ += list(", ", [&] { type(); }) == 1 ? ",)" : ")";
    } else if (tag == 'F') {
      with_binder([&] { function_type(); });
    } else if (tag == 'D') {
      dynamic_type();
    } else if (tag == 'B') {
      back_reference([&] { type(); });
    } else {
      in_ = before;
      path(false);
    }
  }

  void pointer_type(char tag) {
    out_ += tag == 'P' ? "*const " : tag == 'O' ? "*" : "&";
    if (const uint64_t index = eat("L") ? base62() : 0) {
      lifetime(index);
      out_ += ' ';
    }
    if (tag == 'Q' || tag == 'O') out_ += "mut ";
    type();
  }

  void array_type(bool has_length) {
    out_ += '[';
    type();
    if (has_length) {
      out_ += "; ";
      constant();
    }
    out_ += ']';
  }

  void function_type() {
    if (eat("U")) out_ += "unsafe ";
    if (eat("K")) {
      std::string abi = eat("C") ? "C" : identifier();
      std::replace(abi.begin(), abi.end(), '_', '-');
      out_ += fmt::format("extern \"{}\" ", abi);
    }
    out_ += "fn(";
    list(", ", [&] { type(); });
    out_ += ')';
    if (eat("u")) return;
    out_ += " -> ";
    type();
  }

  void dynamic_type() {
    out_ += "dyn ";
    with_binder([&] { list(" + ", [&] { dynamic_trait(); }); });
    require(eat("L"));
    if (const uint64_t index = base62()) {
      out_ += " + ";
      lifetime(index);
    }
  }

  void dynamic_trait() {
    bool is_open = open_path(false);
    while (eat("p")) {
      out_ += std::exchange(is_open, true) ? ", " : "<";
      out_ += identifier() + " = ";
      type();
    }
    if (is_open) out_ += '>';
  }

  void constant() {
    const Nested nested(*this);
    const char tag = next();
    if (tag == 'B') return back_reference([&] { constant(); });
    if (tag == 'p') return out_.push_back('_');
    require(std::string_view("abchijlmnostxy").find(tag) != std::string_view::npos);
    if (eat("n")) out_ += '-';
    const std::string_view digits = in_.substr(0, in_.find('_'));
    in_.remove_prefix(digits.size());
    require(eat("_"));
    std::string_view unread = digits;
    const uint64_t value = take_number(unread, 16).value_or(0);
    if (tag == 'b') {
      out_ += value == 0 ? "false" : "true";
    } else if (tag == 'c') {
      out_ += fmt::format("'{}'", utf8_of(value));
    } else {
      out_ += unread.empty() ? std::to_string(value) : fmt::format("0x{}", digits);
    }
  }

  std::string_view symbol_;
  std::string_view in_;
  std::string out_;
  uint64_t bound_lifetimes_ = 0;
  int depth_ = 0;
  size_t steps_ = 0;
};

}  // namespace

std::optional<std::string> demangle_rust_v0(std::string_view symbol) try {
  if (!take_prefix(symbol, "_R")) return std::nullopt;
  return Printer(symbol.substr(0, symbol.find_first_of(".$"))).name();
} catch (const NotRust&) {
  return std::nullopt;
}

}  // namespace wavelens::binary
