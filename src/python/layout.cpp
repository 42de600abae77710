#include "python/layout.hpp"

#include <string_view>

#include "python/peek.hpp"

namespace wavelens::python {
namespace {

// Older versions do not describe themselves, but keep their layout through all patch releases.
constexpr Layout kFixedLayouts[] = {
    {.first_interpreter = 32,
     .interpreter = {.next = 0, .first_thread = 8},
     .thread = {.next = 8, .pthread = 176, .frame = 24, .activation = 48},
     .activation = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.name = 112, .file = 104, .line_table = 120, .first_line = 40},
     .object_type = 8,
     .bytes = {.size = 16, .data = 32},
     .text = {.length = 16, .state = 32, .ascii_data = 48, .kind_shift = 2}},
    {.first_interpreter = 40,
     .interpreter = {.next = 0, .first_thread = 16},
     .thread = {.next = 8, .pthread = 152, .activation = 56},
     .activation = {.previous = 16, .frame = 8},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .entry_mark = 68},
     .code = {.name = 128, .file = 112, .line_table = 136, .first_line = 72, .instructions = 184},
     .object_type = 8,
     .bytes = {.size = 16, .data = 32},
     .text = {.length = 16, .state = 32, .ascii_data = 48, .kind_shift = 2}},
    {.first_interpreter = 40,
     .interpreter = {.next = 0, .first_thread = 72},
     .thread = {.next = 8, .pthread = 136, .activation = 56},
     .activation = {.previous = 8, .frame = 0},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .entry_mark = 70},
     .code = {.name = 128, .file = 112, .line_table = 136, .first_line = 68, .instructions = 192},
     .object_type = 8,
     .bytes = {.size = 16, .data = 32},
     .text = {.length = 16, .state = 32, .ascii_data = 40, .kind_shift = 2}},
};

// Since 3.13, _PyRuntime starts with a table of offsets. The table's own shape changes with each version, so
// these say where in it each offset is.
constexpr Layout kTablePlaces[] = {
    {.first_interpreter = 40,
     .interpreter = {.next = 64, .first_thread = 72},
     .thread = {.next = 168, .pthread = 192, .tid = 200, .frame = 184},
     .frame = {.previous = 232, .code = 240, .instruction = 248, .entry_mark = 264},
     .code = {.name = 296, .file = 280, .line_table = 304, .first_line = 312, .instructions = 344},
     .object_type = 360,
     .bytes = {.size = 520, .data = 528},
     .text = {.length = 552, .state = 544, .ascii_data = 560}},
    {.first_interpreter = 40,
     .interpreter = {.next = 64, .first_thread = 72},
     .thread = {.next = 192, .pthread = 216, .tid = 224, .frame = 208},
     .frame = {.previous = 256, .code = 264, .instruction = 272, .entry_mark = 288, .code_copy = 304},
     .code =
         {.name = 336, .file = 320, .line_table = 344, .first_line = 352, .instructions = 384, .copies = 392},
     .object_type = 408,
     .bytes = {.size = 600, .data = 608},
     .text = {.length = 632, .state = 624, .ascii_data = 640}},
};

constexpr unsigned kFirstWithTable = kOldestMinorVersion + std::size(kFixedLayouts);
static_assert(kFirstWithTable + std::size(kTablePlaces) == kNewestMinorVersion + 1);

bool read_table(unwind::Memory& memory, uint64_t table, unsigned minor_version, Layout& layout) {
  struct Head {
    char cookie[8];
    uint64_t version;
    uint64_t is_free_threaded;
  };
  constexpr uint64_t kReleaseCandidate = 0xC;  // the shape may still change in a beta
  const auto head = peek<Head>(memory, table);
  if (std::string_view(head.cookie, sizeof head.cookie) != "xdebugpy") return false;
  if ((head.version >> 4 & 0xF) < kReleaseCandidate) return false;

  layout = kTablePlaces[minor_version - kFirstWithTable];
  for (uint64_t* member :
       {&layout.first_interpreter, &layout.interpreter.next,  &layout.interpreter.first_thread,
        &layout.thread.next,       &layout.thread.pthread,    &layout.thread.tid,
        &layout.thread.frame,      &layout.frame.previous,    &layout.frame.code,
        &layout.frame.instruction, &layout.frame.entry_mark,  &layout.frame.code_copy,
        &layout.code.name,         &layout.code.file,         &layout.code.line_table,
        &layout.code.first_line,   &layout.code.instructions, &layout.code.copies,
        &layout.object_type,       &layout.bytes.size,        &layout.bytes.data,
        &layout.text.length,       &layout.text.state,        &layout.text.ascii_data}) {
    if (*member != 0) *member = peek(memory, table + *member);
  }
  // Free-threaded 3.14 gives the state's first field a whole byte.
  layout.text.kind_shift = head.is_free_threaded != 0 && minor_version >= 14 ? 8 : 2;
  return true;
}

}  // namespace

bool find_layout(unwind::Memory& memory, uint64_t runtime, unsigned minor_version, Layout& layout) {
  if (minor_version < kOldestMinorVersion || minor_version > kNewestMinorVersion) return false;
  if (minor_version >= kFirstWithTable) return read_table(memory, runtime, minor_version, layout);
  layout = kFixedLayouts[minor_version - kOldestMinorVersion];
  return true;
}

}  // namespace wavelens::python
