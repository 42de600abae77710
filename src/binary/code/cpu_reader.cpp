#include "binary/code/cpu_reader.hpp"

#include "binary/code/processor.hpp"
#include "binary/function_finder.hpp"

namespace wavelens::binary {
namespace {

// Beyond this, decoding would cost the background sealer too much memory.
constexpr uint64_t kLargestFunction = 1 << 20;

// Those of other modules, whose code we do not see.
bool is_known_dead_end(std::string_view symbol) {
  constexpr std::string_view kNames[] = {"abort",
                                         "exit",
                                         "_exit",
                                         "_Exit",
                                         "quick_exit",
                                         "pthread_exit",
                                         "err",
                                         "errx",
                                         "longjmp",
                                         "siglongjmp",
                                         "_longjmp",
                                         "__longjmp_chk",
                                         "__assert_fail",
                                         "__stack_chk_fail",
                                         "__cxa_throw",
                                         "__cxa_rethrow",
                                         "__cxa_bad_cast",
                                         "__cxa_bad_typeid",
                                         "__cxa_throw_bad_array_new_length",
                                         "_Unwind_Resume",
                                         "_ZSt9terminatev"};
  constexpr std::string_view kParts[] = {"__throw_",
                                         "__glibcxx_assert_fail",
                                         "_gfortran_stop_",
                                         "_gfortran_error_stop_",
                                         "_gfortran_runtime_error",
                                         "_gfortran_os_error"};
  return std::ranges::find(kNames, symbol) != std::end(kNames) ||
         std::ranges::any_of(kParts, [&](std::string_view part) { return symbol.find(part) != symbol.npos; });
}

bool has_way_out(const FunctionCode& code, Range function) {
  return code.instructions.empty() || std::ranges::any_of(code.instructions, [&](const Instruction& each) {
           const bool jumps = each.flow == Flow::kJump || each.flow == Flow::kBranch;
           return each.flow == Flow::kReturn || each.flow == Flow::kIndirectJump ||
                  (jumps && !function.contains(each.target));
         });
}

}  // namespace

CodeReader cpu_reader(const ElfFile& binary, const SymbolTables& symbols, Pager& pager) {
  const Processor* processor = find_processor(binary.header().e_machine);
  if (processor == nullptr) return {[](Range) { return FunctionCode(); }};
  const auto bytes_of = [&](Range function) {
    pager.step();
    return binary.bytes_from(function.start).substr(0, function.size > kLargestFunction ? 0 : function.size);
  };
  const auto decode = [=, &binary](Range function) {
    FunctionCode code = processor->decode(bytes_of(function), function.start);
    processor->find_tables(
        bytes_of(function), [&](uint64_t address) { return binary.bytes_from(address); }, code);
    return code;
  };
  const auto keep_dead_ends = [=, &binary, &symbols, &pager](std::vector<uint64_t>& callees) {
    constexpr uint64_t kLargestDeadEnd = 1024;  // such functions report something, and give up
    const std::vector<FoundFunction> found = find_functions(binary, symbols, callees, pager);
    size_t kept = 0;
    for (size_t i = 0; i < callees.size(); ++i) {
      const Range range = found[i].range;
      const bool is_readable =
          !found[i].is_plt_stub && range.start == callees[i] && range.size <= kLargestDeadEnd;
      if (is_known_dead_end(found[i].symbol) ||
          (is_readable && !has_way_out(processor->decode(bytes_of(range), range.start), range)))
        callees[kept++] = callees[i];
    }
    callees.resize(kept);
  };
  return {decode, keep_dead_ends};
}

}  // namespace wavelens::binary
