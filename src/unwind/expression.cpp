#include "unwind/expression.hpp"

#include <utility>

namespace wavelens::unwind {
namespace {

// DWARF's DW_OP_ numbers. Branches are left out: no compiler or known assembly puts one in an unwind table,
// and without them every expression ends.
enum Operation : uint8_t {
  kDereference = 0x06,
  kConst1u = 0x08,
  kConst1s = 0x09,
  kConst2u = 0x0A,
  kConst8s = 0x0F,
  kConstU = 0x10,
  kConstS = 0x11,
  kDuplicate = 0x12,
  kDrop = 0x13,
  kOver = 0x14,
  kSwap = 0x16,
  kAnd = 0x1A,
  kMinus = 0x1C,
  kMultiply = 0x1E,
  kOr = 0x21,
  kPlus = 0x22,
  kPlusConstant = 0x23,
  kShiftLeft = 0x24,
  kShiftRight = 0x25,
  kXor = 0x27,
  kEqual = 0x29,
  kGreaterOrEqual = 0x2A,
  kGreater = 0x2B,
  kLessOrEqual = 0x2C,
  kLess = 0x2D,
  kNotEqual = 0x2E,
  kLiteral0 = 0x30,
  kLiteral31 = 0x4F,
  kRegister0 = 0x70,
  kRegister31 = 0x8F,
  kAnyRegister = 0x92,
  kNop = 0x96,
};

class Machine {
 public:
  Machine(const Region& code, const Registers& registers, Memory& memory)
      : reader_(code), registers_(registers), memory_(memory) {}

  bool push(uint64_t value) {
    if (depth_ == kMaxDepth) return false;
    stack_[depth_++] = value;
    return true;
  }

  bool run(uint64_t& result) {
    while (!reader_.at_end()) {
      if (!step(reader_.byte())) return false;
    }
    if (!reader_.ok() || depth_ == 0) return false;
    result = top();
    return true;
  }

 private:
  static constexpr unsigned kMaxDepth = 8;

  uint64_t& top() { return stack_[depth_ - 1]; }

  bool step(uint8_t operation) {
    if (operation >= kLiteral0 && operation <= kLiteral31) return push(operation - kLiteral0);
    if (operation >= kRegister0 && operation <= kRegister31) return push_register(operation - kRegister0);
    if (operation == kAnyRegister) return push_register(reader_.uleb());
    if (operation >= kConst1u && operation <= kConstS) return push(constant(operation));
    return operation == kNop || (depth_ > 0 && unary(operation));
  }

  bool push_register(uint64_t column) {
    const uint64_t number = arch::register_of_column(column);
    if (registers_.knows(number)) return push(registers_.get(number) + reader_.sleb());
    const uint64_t fixed = arch::fixed_value_of(column);
    return fixed != 0 && push(fixed + reader_.sleb());
  }

  uint64_t constant(uint8_t operation) {
    if (operation == kConst1u) return reader_.byte();
    if (operation == kConst1s) return static_cast<uint64_t>(int64_t{reader_.fixed<int8_t>()});
    constexpr uint8_t kEncodings[] = {0x2, 0xA, 0x3, 0xB, 0x4, 0xC, 0x1, 0x9};
    return reader_.number(kEncodings[operation - kConst2u]);
  }

  bool unary(uint8_t operation) {
    switch (operation) {
      case kDereference:
        return memory_.read_word(top(), top());
      case kDuplicate:
        return push(top());
      case kDrop:
        --depth_;
        return true;
      case kPlusConstant:
        top() += reader_.uleb();
        return true;
      default:
        return depth_ > 1 && binary(operation);
    }
  }

  bool binary(uint8_t operation) {
    const uint64_t b = stack_[--depth_];
    const uint64_t a = stack_[--depth_];
    switch (operation) {
      case kOver:
        return push(a) && push(b) && push(a);
      case kSwap:
        return push(b) && push(a);
      case kAnd:
        return push(a & b);
      case kOr:
        return push(a | b);
      case kXor:
        return push(a ^ b);
      case kPlus:
        return push(a + b);
      case kMinus:
        return push(a - b);
      case kMultiply:
        return push(a * b);
      case kShiftLeft:
        return push(b < 64 ? a << b : 0);
      case kShiftRight:
        return push(b < 64 ? a >> b : 0);
      default:
        return compare(operation, static_cast<int64_t>(a), static_cast<int64_t>(b));
    }
  }

  bool compare(uint8_t operation, int64_t a, int64_t b) {
    if (operation < kEqual || operation > kNotEqual) return false;
    const bool answers[] = {a == b, a >= b, a > b, a <= b, a < b, a != b};
    return push(answers[operation - kEqual]);
  }

  Reader reader_;
  const Registers& registers_;
  Memory& memory_;
  uint64_t stack_[kMaxDepth] = {};
  unsigned depth_ = 0;
};

}  // namespace

bool evaluate(const Region& code, const Registers& registers, Memory& memory, const uint64_t* initial,
              uint64_t& result) {
  Machine machine(code, registers, memory);
  if (initial != nullptr) machine.push(*initial);
  return machine.run(result);
}

}  // namespace wavelens::unwind
