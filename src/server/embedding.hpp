#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/answers.hpp"

namespace wavelens::server {

// The answers that an exported page holds.
class Embedding {
 public:
  explicit Embedding(const Snapshot& snapshot) : snapshot_(snapshot) {}

  // The first answer to a question stays. The second form is for one that differs from the server's.
  void add(const Question& question);
  void add(const Question& question, std::string_view json);
  // A sentence on something that was thinned or turned off.
  void note(std::string text);

  size_t bytes() const { return lines_.size(); }  // before compression
  const std::vector<std::string>& notes() const { return notes_; }
  // As viewer/src/api/embedded.ts reads it. It ends the embedding's use.
  std::string pack();

 private:
  const Snapshot& snapshot_;
  std::set<std::string> keys_;
  std::string lines_;
  std::vector<std::string> notes_;
};

}  // namespace wavelens::server
