#include "binary/code/gpu_disassembly.hpp"

#include <fmt/format.h>

#include "binary/code/tool.hpp"
#include "binary/gpu_code.hpp"

namespace wavelens::binary {
namespace {

void add_below(std::vector<std::string>& names, const char* variable, std::string_view tail) {
  if (const char* root = std::getenv(variable); root != nullptr && root[0] != '\0')
    names.push_back(fmt::format("{}/{}", root, tail));
}

// A library's code object may have thousands of functions. A long list of them would not fit in one word,
// though.
std::vector<std::string> options_for(const ElfFile& file, const std::vector<Range>& functions) {
  constexpr size_t kLongestWord = 100'000;
  const bool is_cubin = file.header().e_machine == EM_CUDA;
  std::string list;
  for (const GpuFunction& symbol : gpu_functions(file)) {
    const auto wanted = std::ranges::lower_bound(functions, symbol.range.start, {}, &Range::start);
    if (wanted == functions.end() || wanted->start != symbol.range.start) continue;
    list += (list.empty() ? "" : ",") + (is_cubin ? std::to_string(symbol.index) : std::string(symbol.name));
  }
  std::vector<std::string> options = {is_cubin ? "--print-code" : "--disassemble"};
  if (!list.empty() && list.size() < kLongestWord)
    options.push_back((is_cubin ? "--cuda-function-index=" : "--disassemble-symbols=") + list);
  return options;
}

}  // namespace

FunctionCode GpuDisassembly::code_of(Range function) const {
  FunctionCode code;
  auto row = std::ranges::lower_bound(rows, function.start, {}, &format::Disassembly::address);
  for (; row != rows.end() && function.contains(row->address); ++row) {
    code.instructions.push_back({row->address, row->target, static_cast<uint8_t>(row->size), row->flow});
    if (const auto table = tables.find(row->address); table != tables.end()) code.tables.insert(*table);
  }
  return code;
}

bool is_gpu_machine(uint64_t machine) {
  return machine == EM_CUDA || machine == EM_AMDGPU;
}

std::string find_disassembler(uint64_t machine) {
  std::vector<std::string> names;
  if (machine == EM_CUDA) {
    names.emplace_back("nvdisasm");
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) add_below(names, variable, "bin/nvdisasm");
    names.emplace_back("/usr/local/cuda/bin/nvdisasm");
    return find_tool(names);
  }
  // The newest knows the most GPUs.
  add_below(names, "ROCM_PATH", "llvm/bin/llvm-objdump");
  names.emplace_back("/opt/rocm/llvm/bin/llvm-objdump");
  for (int version = 40; version >= 15; --version) names.push_back(fmt::format("llvm-objdump-{}", version));
  names.emplace_back("llvm-objdump");
  return find_tool(names);
}

std::string_view disassembler_remedy(uint64_t machine) {
  return machine == EM_CUDA ? "Put an nvdisasm that knows this GPU on the PATH (CUDA's toolkit and "
                              "conda-forge's cuda-nvdisasm have "
                              "one), and open the recording again."
                            : "Put an llvm-objdump that knows this GPU on the PATH, or set ROCM_PATH, and "
                              "open the recording again.";
}

GpuDisassembly disassemble_gpu_code(const ElfFile& file, const std::vector<Range>& functions,
                                    const Effort& effort) {
  const bool is_cubin = file.header().e_machine == EM_CUDA;
  const std::string tool = find_disassembler(file.header().e_machine);
  if (tool.empty()) return {.fault = is_cubin ? "nvdisasm was not found" : "llvm-objdump was not found"};
  std::vector<std::string> words = options_for(file, functions);
  words.insert(words.begin(), tool);
  words.emplace_back(kToolInput);
  const ToolOutput output = run_tool(words, file.fd(), [&] { effort.on_progress(0, 1); });
  if (!output.fault.empty()) return {.fault = fmt::format("{} failed: {}", tool, output.fault)};

  GpuDisassembly result = is_cubin ? parse_nvdisasm(output.text, file) : parse_llvm_objdump(output.text);
  std::erase_if(result.rows, [&](const format::Disassembly& row) {
    const auto after = std::ranges::upper_bound(functions, row.address, {}, &Range::start);
    return after == functions.begin() || !std::prev(after)->contains(row.address);
  });
  std::ranges::sort(result.rows, {}, &format::Disassembly::address);
  if (result.rows.empty()) result.fault = tool + " printed no instructions";
  return result;
}

}  // namespace wavelens::binary
