// Names every byte of real programs, which sampling cannot.
#include "binary/symbolize.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <numeric>
#include <set>

#include "binary/cache.hpp"
#include "binary/elf_file.hpp"
#include "binary/fixture.hpp"
#include "binary/module_id.hpp"
#include "format/name_index.hpp"

namespace wavelens::binary {
namespace {

format::NameIndex name(Fd fd, const std::string& path, const std::vector<uint64_t>& addresses,
                       const Effort& effort = {}) {
  const std::unique_ptr<ElfFile> file = ElfFile::open(std::move(fd));
  format::NameIndex index;
  index.add(
      symbolize(*file, {module_id(file->fd()), format::ModuleKind::kElf, path}, {addresses}, effort).names);
  return index;
}

class Symbolize : public WithTools {
 protected:
  format::NameIndex names(const std::string& file, const std::vector<uint64_t>& addresses,
                          const Effort& effort = {}) {
    return name(open_regular_file(scratch_ / file), scratch_ / file, addresses, effort);
  }

  std::string function_at(const std::string& file, uint64_t address) {
    return std::string(names(file, {address}).frames_at(address)[0].function);
  }

  std::vector<uint64_t> bytes_of(const std::string& file, std::string_view section) {
    const Range range = ElfFile::open(open_regular_file(scratch_ / file))->section(section)->range();
    std::vector<uint64_t> addresses(range.size);
    std::iota(addresses.begin(), addresses.end(), range.start);
    return addresses;
  }

  void expect_lines_of_llvm(const std::string& file, const Effort& effort = {}) {
    const std::vector<uint64_t> addresses = bytes_of(file, ".text");
    const format::NameIndex index = names(file, addresses, effort);
    const std::string output =
        shell(fmt::format("seq {} {} | llvm-symbolizer -e {} -s --functions=none --output-style=GNU -a | sed "
                          "'s/ (disc.*//; s/.*:0$/none/'",
                          addresses.front(), addresses.back(), file));
    std::string ours;
    size_t deepest = 0;
    for (const uint64_t address : addresses) {
      ours += fmt::format("{:#x}\n", address);
      const auto frames = index.frames_at(address);
      deepest = std::max(deepest, frames.size());
      for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        ours += frame->line == 0 ? "none\n" : fmt::format("{}:{}\n", base_name(frame->file), frame->line);
      }
    }
    const size_t same =
        std::mismatch(ours.begin(), ours.end(), output.begin(), output.end()).first - ours.begin();
    const size_t from = ours.rfind("0x", same);
    EXPECT_EQ(ours.substr(from, 300), output.substr(from, 300));
    EXPECT_GE(deepest, 3);
  }
};

TEST_F(Symbolize, MatchesLlvmAtEveryByteOfMixedCompilers) {
  if (!has("llvm-symbolizer") || !has("clang++")) GTEST_SKIP() << "needs llvm-symbolizer and clang++";
  shell(
      R"(for i in 1 2 3 4 5 6 7 8; do gcc -O2 -gdwarf-$((i % 4 + 2)) -Dmain=main$i -Dsink=sink$i -c inlines.c -o $i.o; done
           printf '#include <algorithm>\nint main(int n, char** words) { std::sort(words, words + n); }' > sort.cpp
           clang++ -O2 -g sort.cpp ?.o -o program)");
  expect_lines_of_llvm("program", {.threads = 2});
  expect_lines_of_llvm("program", {.keep_memory_low = true});
}

TEST_F(Symbolize, IgnoresTheLinesOfCodeThatTheLinkerDropped) {
  // The dropped function is moved to address 0, and is long enough to reach the code that was kept.
  shell(R"((echo 'volatile int v; void dropped(void) {'; seq -f 'v += %g;' 2000; echo '}') > dropped.c
           gcc -O1 -g -fPIE -pie -ffunction-sections -Wl,--gc-sections dropped.c inlines.c -o program)");
  const uint64_t address = address_of("main", "program");
  EXPECT_EQ(base_name(names("program", {address}).frames_at(address)[0].file), "inlines.c");
}

TEST_F(Symbolize, NamesPltStubsOfEveryLinker) {
  for (const std::string flags : {"", "-no-pie", "-Wl,-z,now", "-fuse-ld=gold", "-fuse-ld=lld",
                                  "-fuse-ld=mold", "-fcf-protection -Wl,-z,ibtplt"}) {
    const std::string compile = "gcc -O2 -fno-builtin inlines.c -o program " + flags;
    if (!shell(compile + (flags.empty() ? "" : " 2>/dev/null || echo unsupported")).empty()) continue;
    const bool is_split = flags.find("ibtplt") != std::string::npos;
    const std::vector<uint64_t> addresses = bytes_of("program", is_split ? ".plt.sec" : ".plt");
    shell("strip program");
    const format::NameIndex index = names("program", addresses);
    std::multiset<std::string_view> found;
    for (const uint64_t address : addresses) found.insert(index.frames_at(address)[0].function);
    for (const char* stub : {"read@plt", "malloc@plt", "labs@plt"})
      EXPECT_EQ(found.count(stub), 16) << stub << " " << flags;
  }
}

TEST_F(Symbolize, AStrippedFunctionIsNamedByItsStartAndNotByItsNeighbour) {
  shell(
      R"(printf 'int shown(int x) { return x + 1; }\nstatic int hidden(int x) { return x * x; }\nint (*use)(int) = hidden;' > a.c
           gcc -O0 -shared -fPIC a.c -o full.so; strip full.so -o liba.so)");
  const uint64_t hidden = address_of("hidden", "full.so");
  EXPECT_EQ(function_at("liba.so", hidden - 1), "shown");
  EXPECT_EQ(function_at("liba.so", hidden), fmt::format("liba.so+{:#x}", hidden));
  EXPECT_EQ(function_at("liba.so", hidden + 5), fmt::format("liba.so+{:#x}", hidden));
}

TEST_F(Symbolize, ChoosesThePublicAliasForAFunctionAndItsClones) {
  shell(
      R"(echo 'int __impl_work(int x) { return x; } int work(int) __attribute__((weak, alias("__impl_work")));
                 static int w(int) __attribute__((used, alias("__impl_work")));
                 int piece(void) __asm__("__impl_work.cold"); int piece(void) { return 7; }' > a.c
           gcc -shared -fPIC a.c -o liba.so)");
  EXPECT_EQ(function_at("liba.so", address_of("work", "liba.so")), "work");
  EXPECT_EQ(function_at("liba.so", address_of("__impl_work.cold", "liba.so")), "work");
}

// Copies the C library out of this process, where the loader has relocated its dynamic section.
int copy_libc(dl_phdr_info* info, size_t, void* fd) {
  if (!base_name(info->dlpi_name).starts_with("libc.so")) return 0;
  for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const auto* start = reinterpret_cast<const char*>(info->dlpi_addr + segment.p_vaddr);
    EXPECT_GT(pwrite(*static_cast<int*>(fd), start, segment.p_filesz, segment.p_offset), 0);
  }
  return 1;
}

TEST_F(Symbolize, ReadsAnImageCopiedFromMemory) {
  Fd image = memory_file();
  int fd = image.get();
  ASSERT_EQ(dl_iterate_phdr(copy_libc, &fd), 1);
  Dl_info libc{};
  void* function = dlsym(RTLD_NEXT, "getpid");
  ASSERT_NE(dladdr(function, &libc), 0);
  EXPECT_EQ(module_id(fd), module_id(open_regular_file(libc.dli_fname).get()));

  const uint64_t address = static_cast<char*>(function) - static_cast<char*>(libc.dli_fbase) + 1;
  const std::unique_ptr<ElfFile> file = ElfFile::open(std::move(image));
  EXPECT_TRUE(file->sections().empty());
  const format::Names found =
      symbolize(*file, {}, {.addresses = {&address, 1}, .sources = Sources::kBinarySymbols}, {}).names;
  EXPECT_EQ(found.strings[found.frames.at(0).function], "getpid");
}

TEST_F(Symbolize, NeedsNoSectionTable) {
  shell(R"(gcc -O2 -fno-builtin inlines.c -o full; cp full program
           dd if=/dev/zero of=program bs=1 seek=40 count=8 conv=notrunc status=none
           dd if=/dev/zero of=program bs=1 seek=60 count=4 conv=notrunc status=none)");
  const uint64_t main = address_of("main", "full");
  EXPECT_EQ(function_at("program", main + 9), fmt::format("program+{:#x}", main));
  const uint64_t stub = bytes_of("full", ".plt").back();
  EXPECT_EQ(function_at("program", stub), function_at("full", stub));
  EXPECT_TRUE(function_at("program", stub).ends_with("@plt"));
}

TEST_F(Symbolize, ModuleIdIsTheBuildIdOrAHash) {
  shell(R"(for n in 1 2; do echo "int main() { return $n; }" | gcc -xc - -Wl,--build-id=none -o none$n; done
           echo 'int main() {}' | gcc -xc - -Wl,--build-id=0xC0FFEE01 -o with; echo text > text)");
  const auto id = [&](const char* file) { return module_id(open_regular_file(scratch_ / file).get()); };
  EXPECT_EQ(id("with"), "c0ffee01");
  EXPECT_TRUE(id("none1").starts_with('x'));
  EXPECT_NE(id("none1"), id("none2"));
  EXPECT_EQ(id("text"), "");
}

TEST_F(Symbolize, TheCacheIsCheckedAndBounded) {
  const std::string content(100'000, 'c');
  int fills = 0;
  const auto get = [&] {
    const Fd file = cached_file("key", content.size(),
                                [&](int fd) { return ++fills > 0 && write_all(fd, content) == 0; });
    return read_at(file.get(), 0, content.size());
  };
  EXPECT_TRUE(get() == content && get() == content);
  EXPECT_EQ(fills, 1);
  shell(
      fmt::format("cd cache/wavelens/debug; printf x | dd of=key bs=1 seek=500 conv=notrunc status=none; "
                  "truncate -s {} old; touch -d 2001-01-01 old",
                  kMaxCacheBytes));
  EXPECT_TRUE(get() == content);
  EXPECT_EQ(fills, 2);
  EXPECT_EQ(shell("ls cache/wavelens/debug"), "key\n");
  shell("rm -r cache; touch cache");
  EXPECT_TRUE(get() == content);
}

}  // namespace
}  // namespace wavelens::binary
