#include "import/readers.hpp"

namespace wavelens::importers {

std::span<const Reader* const> all_readers() {
  // clang-format off
  static const Reader* const kReaders[] = {
      &kRocpd,
      &kRocprofJson,
      &kRocprofCsv,

      &kHpctoolkit,

      &kPerfetto,

      &kTimemory,

      &kChrome,

      &kCudaDump,
      &kDebugAgent,  // before the next, for which a program's own lines can pass

      &kFolded,

      &kThreadTrace,  // last, as it takes its start from the others
  };
  // clang-format on
  return kReaders;
}

}  // namespace wavelens::importers
