// The loops of the functions that were hit, and where in the source they are.
#pragma once

#include "binary/addresses.hpp"
#include "binary/code/loops.hpp"
#include "binary/effort.hpp"

namespace wavelens::binary {

struct CodeReader {
  // Called from any thread.
  std::function<FunctionCode(Range function)> decode;
  // If given, it leaves of these callees, which ascend, those that never return.
  std::function<void(std::vector<uint64_t>& callees)> keep_dead_ends;
  bool has_lines = true;  // without them, nothing is gathered to tell where loops are written
};

class Structure {
 public:
  // `functions` hold the addresses. Those in `whole` are to be named at every instruction. Both ascend.
  Structure(Addresses addresses, const std::vector<Range>& functions, const std::vector<Range>& whole,
            const CodeReader& reader, const Effort& effort);

  // Those given, the whole functions' instructions, and those that tell where the loops are written.
  std::vector<uint64_t> addresses_to_name() const;
  // Takes the names of those, by ascending address, and adds the loops. It drops the rows that only served
  // that, and those of an instruction that was not asked for and is like the one before it.
  void finish(format::Names& names) const;

 private:
  struct Function {
    Range range;
    bool is_whole = false;
    std::vector<std::pair<uint64_t, uint64_t>> loop_of_address;
    std::map<uint64_t, FoundLoop> loops;  // those that hold one of them
    std::vector<uint64_t> doubtful_callees;
  };

  static void analyse(Function& function, Addresses addresses, const CodeReader& reader, Addresses dead_ends);
  // Returns, for each loop that is only another way round its parent, the loop that it is part of.
  std::map<uint64_t, uint64_t> add_loops(format::Names& names) const;

  std::vector<std::pair<uint64_t, uint64_t>> loop_of_address_;  // ascending
  std::vector<uint64_t> asked_;                                 // and the starts of the whole functions
  std::map<uint64_t, FoundLoop> loops_;
};

}  // namespace wavelens::binary
