// Ends and matches in few bytes. A merge's scratch files would otherwise be ten times its recording.
// Each coder serves one list, since it stores differences from the record before.
#pragma once

#include <string>

#include "format/columns.hpp"
#include "model/merge/ends.hpp"

namespace wavelens::model::merge {

class EndCoder {
 public:
  using Record = End;

  void put(const End& end, std::string& bytes);
  End take(std::string_view& bytes);

 private:
  format::columns::Delta start_, stream_, span_, site_;
};

// It leaves out the other's track.
class MatchCoder {
 public:
  using Record = Match;

  void put(const Match& match, std::string& bytes);
  Match take(std::string_view& bytes);

 private:
  format::columns::Delta span_, other_, other_ts_, site_;
};

}  // namespace wavelens::model::merge
