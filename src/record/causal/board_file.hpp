#pragma once

#include <string>

#include "format/causal/board.hpp"

namespace wavelens::record {

// The board of one run, all zero at first.
class BoardFile {
 public:
  // Throws Error.
  explicit BoardFile(const std::string& socket_path);
  BoardFile(const BoardFile&) = delete;
  BoardFile& operator=(const BoardFile&) = delete;
  ~BoardFile();

  ring::Board& board() const { return *board_; }
  // Those who have it mapped keep it.
  void remove() const;

 private:
  std::string path_;
  ring::Board* board_ = nullptr;
};

}  // namespace wavelens::record
