// Finds the device's addresses in the code objects of a dump.

#include "import/faults/cuda_code.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <map>
#include <set>

#include "binary/content_hash.hpp"
#include "binary/draft_file.hpp"
#include "import/faults/code_names.hpp"

namespace wavelens::importers::cuda {
namespace {

std::unique_ptr<binary::ElfFile> open_image(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG)) return nullptr;
  const binary::DraftFile copy = binary::DraftFile::in_memory();
  if (write_all(copy.fd(), bytes) != 0) return nullptr;
  std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(Fd(fcntl(copy.fd(), F_DUPFD_CLOEXEC, 0)));
  return file != nullptr && file->header().e_machine == EM_CUDA ? std::move(file) : nullptr;
}

struct Module {
  GpuCodeNames names;
  std::string name;
  std::string path;
};

struct Location {
  std::shared_ptr<const Module> module;
  uint64_t address = 0;
};

std::string save(std::string_view bytes, const std::string& directory, const std::string& name) {
  if (directory.empty() || make_directories(directory) != 0) return "";
  binary::DraftFile file = binary::DraftFile::on_disk(directory);
  if (!file.is_in(directory) || write_all(file.fd(), bytes) != 0) return "";
  file.publish(name);
  return directory + "/" + name;
}

// The image as it was built is the better one to name by, and has the same sections as the one that was
// loaded.
void locate_in(const Section& loaded, const Section& built, const std::set<uint64_t>& wanted,
               const std::string& directory, std::map<uint64_t, Location>& locations) {
  const std::unique_ptr<binary::ElfFile> image = open_image(loaded.bytes);
  if (image == nullptr) return;
  std::unique_ptr<binary::ElfFile> original;
  std::map<uint64_t, uint64_t> found;
  for (const binary::Section& section : image->sections()) {
    if (!section.is_code() || section.header.sh_addr == 0) continue;
    for (auto next = wanted.lower_bound(section.header.sh_addr);
         next != wanted.end() && section.range().contains(*next); ++next) {
      if (found.empty()) original = open_image(built.bytes);
      const binary::Section* same = original ? original->section(section.name) : &section;
      if (same != nullptr && !locations.contains(*next))
        found[*next] = same->header.sh_offset + (*next - section.header.sh_addr);
    }
  }
  if (found.empty()) return;
  const binary::ElfFile& file = original ? *original : *image;
  std::vector<uint64_t> addresses;
  addresses.reserve(found.size());
  for (const auto& [on_device, in_file] : found) addresses.push_back(in_file);
  const std::string name = fmt::format("{:08x}.cubin", binary::content_hash(file.bytes()) >> 32);
  const auto module =
      std::make_shared<Module>(Module{{file, addresses}, name, save(file.bytes(), directory, name)});
  for (const auto& [on_device, in_file] : found) locations[on_device] = {module, in_file};
}

WavePlace place_of(const DeviceStack& stack, std::map<uint64_t, Location>& locations) {
  WavePlace place{.pc = stack.calls.back()};
  for (const uint64_t address : stack.calls) {
    const auto& [module, in_file] = locations[address];
    if (module == nullptr) {
      place.frames.push_back({fmt::format("{:#x}", address)});
      continue;
    }
    if (place.frames.empty()) place.kernel = module->names.symbol_at(in_file);
    module->names.append_frames(in_file, place.frames);
    place = {std::move(place.frames),
             module->name,
             place.kernel,
             in_file,
             module->names.disassembly_around(in_file),
             module->path};
  }
  // A dump may lack the calls that led to the pc.
  const auto& [module, entry] = locations[stack.kernel];
  if (module == nullptr || module->names.symbol_at(entry) == place.kernel) return place;
  std::vector<CodeFrame> kernel;
  module->names.append_frames(entry, kernel);
  place.frames.insert(place.frames.begin(), {kernel[0].function});
  place.kernel = module->names.symbol_at(entry);
  return place;
}

}  // namespace

std::vector<WavePlace> name_stacks(const DumpFile& dump, const std::vector<DeviceStack>& stacks,
                                   const std::string& directory) {
  std::set<uint64_t> wanted;
  for (const DeviceStack& stack : stacks) {
    wanted.insert(stack.calls.begin(), stack.calls.end());
    if (stack.kernel != 0) wanted.insert(stack.kernel);
  }
  std::map<uint64_t, Location> locations;
  for (const Section& loaded : dump.all(Part::kLoadedCode)) {
    if (locations.size() == wanted.size()) break;
    locate_in(loaded, dump.child(Part::kCode, {.index = loaded.parent}, loaded.parent_row), wanted, directory,
              locations);
  }
  std::vector<WavePlace> places;
  places.reserve(stacks.size());
  for (const DeviceStack& stack : stacks) places.push_back(place_of(stack, locations));
  return places;
}

}  // namespace wavelens::importers::cuda
