#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "scratch_directory.hpp"

namespace wavelens {

// A scratch directory to compile programs in. It starts with inlines.c, and holds the cache.
class WithTools : public testing::Test {
 protected:
  WithTools() {
    setenv("XDG_CACHE_HOME", (scratch_ / "cache").c_str(), 1);
    unsetenv("DEBUGINFOD_URLS");
    shell(R"(echo '#include <stdlib.h>
                   #include <unistd.h>
                   volatile long sink;
                   static inline void inner(long i) { sink = sink * 31 + labs(i); }
                   static inline void outer(long n) { for (long i = 0; i < n; ++i) inner(i); }
                   int main(int n, char** words) { outer(n); return read(0, malloc(n), n) < 0; }' > inlines.c)");
  }

  std::string shell(const std::string& command) const {
    FILE* pipe = popen(("set -e; cd '" + scratch_.path() + "'; " + command).c_str(), "r");
    std::string output;
    for (int c = 0; (c = fgetc(pipe)) != EOF;) output += static_cast<char>(c);
    EXPECT_EQ(pclose(pipe), 0) << command;
    return output;
  }

  bool has(const std::string& tool) const { return !shell("command -v " + tool + " || true").empty(); }

  uint64_t address_of(const std::string& symbol, const std::string& file) const {
    return std::stoull(shell("nm " + file + " | grep ' " + symbol + "$'"), nullptr, 16);
  }

  ScratchDirectory scratch_;
};

}  // namespace wavelens
