#include <fmt/core.h>

#include <charconv>

#include "base/text.hpp"
#include "binary/code/gpu_disassembly.hpp"

namespace wavelens::binary {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
  const size_t start = text.find(opening);
  if (start == kNowhere) return {};
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find(closing));
}

std::string with_single_spaces(std::string_view text) {
  std::string result;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) result.append(result.empty() ? "" : " ").append(word);
  }
  return result;
}

// A branch is conditional with a guard, as in "@P0 BRA label", or with an operand, as in "BRA.U UP0, label".
Flow flow_of(std::string_view text) {
  const bool is_guarded = text.starts_with('@');
  if (is_guarded) text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
  const std::string_view opcode = text.substr(0, text.find_first_of(". "));
  if (opcode == "BRA" || opcode == "JMP")
    return is_guarded || text.find(',') != kNowhere || text.starts_with("BRA.DIV") ? Flow::kBranch
                                                                                   : Flow::kJump;
  if (opcode == "BRX" || opcode == "BRXU" || opcode == "JMX" || opcode == "JMXU")
    return is_guarded ? Flow::kMayReturn : Flow::kIndirectJump;
  if (opcode == "EXIT" || opcode == "RET") return is_guarded ? Flow::kMayReturn : Flow::kReturn;
  if (opcode == "CALL") return Flow::kCall;
  return text.starts_with("BPT.TRAP") && !is_guarded ? Flow::kTrap : Flow::kNext;
}

class Parser {
 public:
  explicit Parser(const ElfFile& file) : file_(file) {}

  void add(std::string_view line) {
    if (line.starts_with(".section") && !line.starts_with(".sectioninfo") &&
        !line.starts_with(".sectionflags")) {
      line.remove_prefix(std::size(".section") - 1);
      section_ = file_.section(trimmed(line.substr(0, line.find(','))));
      waiting_labels_.clear();
    } else if (line.starts_with("/*") && section_ != nullptr) {
      add_instruction(line);
    } else if (line.ends_with(':')) {
      waiting_labels_.push_back(line.substr(0, line.size() - 1));
    }
  }

  GpuDisassembly finish() {
    for (size_t i = 0; i < result_.rows.size(); ++i) resolve(result_.rows[i], table_texts_[i]);
    return std::move(result_);
  }

 private:
  void add_instruction(std::string_view line) {
    constexpr uint32_t kSize = 16;
    uint64_t offset = 0;
    const auto [end, error] = std::from_chars(line.data() + 2, line.data() + line.size(), offset, 16);
    if (error != std::errc() || !std::string_view(end, line.end()).starts_with("*/")) return;
    if (offset >= section_->header.sh_addr) offset -= section_->header.sh_addr;  // an image from a core dump
    const uint64_t address = section_->header.sh_offset + offset;
    for (const std::string_view label : std::exchange(waiting_labels_, {})) labels_[label] = address;
    const std::string_view text(end + 2, line.end());
    result_.rows.push_back({address, kSize});
    result_.rows.back().text =
        with_single_spaces(text.substr(0, std::min(text.find(';'), text.find("(*\""))));
    table_texts_.push_back(between(text, "BRANCH_TARGETS ", "\""));
  }

  void resolve(format::Disassembly& row, std::string_view table) {
    row.flow = flow_of(row.text);
    for (const std::string_view label : split(table, ',')) {
      if (const auto found = labels_.find(label); found != labels_.end())
        result_.tables[row.address].push_back(found->second);
    }
    const std::string label(between(row.text, "`(", ")"));
    const auto found = labels_.find(label);
    if (found == labels_.end()) return;
    if (row.flow == Flow::kJump || row.flow == Flow::kBranch || row.flow == Flow::kCall)
      row.target = found->second;
    if (label.starts_with(".L"))
      row.text.replace(row.text.find("`("), label.size() + 3, fmt::format("{:#x}", found->second));
  }

  const ElfFile& file_;
  const Section* section_ = nullptr;
  std::vector<std::string_view> waiting_labels_;
  std::map<std::string_view, uint64_t> labels_;
  std::vector<std::string_view> table_texts_;  // by row
  GpuDisassembly result_;
};

}  // namespace

GpuDisassembly parse_nvdisasm(std::string_view output, const ElfFile& file) {
  Parser parser(file);
  for (const std::string_view line : split(output, '\n')) parser.add(trimmed(line));
  return parser.finish();
}

}  // namespace wavelens::binary
