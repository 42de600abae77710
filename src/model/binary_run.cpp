#include "model/binary_run.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/code/gpu_disassembly.hpp"
#include "binary/function_name.hpp"
#include "binary/gpu_code.hpp"
#include "binary/module_id.hpp"
#include "model/run_builder.hpp"
#include "model/sources.hpp"
#include "record/seal/seal.hpp"

namespace wavelens::model {
namespace {

format::Batch starts_of_chosen(const binary::ElfFile& file,
                               const std::function<std::string(const std::vector<std::string>&)>& choose) {
  const std::vector<binary::GpuFunction> functions = binary::gpu_functions(file);
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const binary::GpuFunction& each : functions)
    names.push_back(
        each.name.starts_with('$') ? "" : binary::function_name(each.name, binary::Language::kUnknown));
  const std::string chosen = choose(names);
  format::Batch batch;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (names[i] != chosen) continue;
    batch.nodes.push_back({0, static_cast<uint32_t>(batch.locations.size())});
    batch.locations.push_back({.address = functions[i].range.start});
  }
  return batch;
}

}  // namespace

bool is_binary(const std::string& path) {
  return binary::ElfFile::open(open_regular_file(path)) != nullptr;
}

Run open_binary(const std::string& path,
                const std::function<std::string(const std::vector<std::string>&)>& choose,
                const SourceSearch& search) {
  const std::unique_ptr<binary::ElfFile> file = binary::ElfFile::open(open_regular_file(path));
  const bool is_gpu = file && binary::is_gpu_machine(file->header().e_machine);
  if (!file || (file->header().e_type == ET_REL && file->header().e_machine != EM_CUDA))
    throw Error(shell_quoted(path) + " is not linked",
                "Name an executable, a shared library or a GPU's code object.");
  format::Batch batch = starts_of_chosen(*file, choose);
  batch.modules = {{binary::module_id(file->fd()),
                    is_gpu ? format::ModuleKind::kGpuCode : format::ModuleKind::kElf, path}};
  record::Hits hits;
  record::add_hits(hits, batch);
  hits.begin()->second.fd = file->fd();
  record::Sealed sealed = record::seal("", hits, {.keep_source = false, .keeps_all_code = true});

  AddressTree tree;
  tree.add(batch);
  Digest digest{.addresses = tree.take_rows()};
  digest.run.losses = std::move(sealed.losses);
  Run run = finish_run(std::move(digest), std::move(sealed.names), {});
  add_sources(run, search);
  return run;
}

}  // namespace wavelens::model
