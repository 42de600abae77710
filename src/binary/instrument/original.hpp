#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace wavelens::binary {

// A program or library that can be instrumented, as the loader sees it.
class Original {
 public:
  // Throws Error for any other file.
  explicit Original(const std::string& path);

  int fd() const { return file_.get(); }
  uint64_t size() const { return size_; }
  uint32_t mode() const { return mode_; }
  bool is_library() const { return is_library_; }

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const Elf64_Phdr* segment(uint32_t type) const;  // the first, or null
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  const std::vector<Elf64_Dyn>& dynamic() const { return dynamic_; }  // without the end marker
  std::optional<uint64_t> dynamic_value(int64_t tag) const;
  // Throws Error unless the file holds them.
  std::string loaded_bytes(uint64_t address, uint64_t size) const;

 private:
  template <class Row>
  std::vector<Row> read_table(uint64_t offset, uint64_t count, const char* what) const;
  void check_privileges();
  void read_header();
  void read_segments();
  void read_dynamic();
  void check_loader();
  std::string dynamic_string(uint64_t offset) const;
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
  [[noreturn]] void refuse_damaged(const std::string& cause) const;

  std::string path_;
  Fd file_;
  uint64_t size_ = 0;
  uint32_t mode_ = 0;
  bool is_library_ = false;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Elf64_Dyn> dynamic_;
};

}  // namespace wavelens::binary
