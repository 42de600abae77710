#pragma once

#include <cstdint>

#include "unwind/reader.hpp"

namespace wavelens::unwind {

// One function's unwind entry (FDE), with what it takes from the entry that it shares with others (CIE).
struct Entry {
  uint64_t start = 0;
  uint64_t size = 0;
  Region shared_program;
  Region program;
  uint64_t code_alignment = 1;
  int64_t data_alignment = 0;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool is_signal_frame = false;
  bool may_land_exceptions = false;
};

// A module's unwind table. Its bytes are not trusted.
struct Table {
  Region index;    // .eh_frame_hdr
  Region entries;  // holds .eh_frame

  // Where the index says that .eh_frame is; 0 if it is unusable.
  uint64_t entries_address() const;
  bool find(uint64_t pc, Entry& entry) const;
  // False unless a function's entry is at that address.
  bool read_entry(uint64_t address, Entry& entry) const;
};

}  // namespace wavelens::unwind
