# The libraries that wavelens is built on. `./dev build` installs them on Debian and Ubuntu.

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf)

if(WAVELENS_TESTS)
  find_package(GTest REQUIRED)
  wavelens_feature(tests on "")
else()
  wavelens_feature(tests off "turn on with -DWAVELENS_TESTS=ON")
endif()
