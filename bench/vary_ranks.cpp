// Makes recordings that no small machine could, from a real one of a few ranks.
//
//   vary_ranks REAL NEW grow RANKS
//     Copies of the job side by side, as one job. Each copy talks within itself and shares the whole job's
//     collectives. Samples vary in size and number, and each 64 ranks get a machine with its own clock error.
//   vary_ranks REAL NEW skew RANK OFFSET_NS PPM
//     The same job, with an offset and a drift in the raw ticks of one rank.

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "format/chunk_file.hpp"
#include "format/directory.hpp"
#include "format/parallel_names.hpp"

namespace {

namespace format = wavelens::format;
using Stream = std::vector<format::Batch>;

constexpr int64_t kRanksPerMachine = 64;

Stream read_stream(const std::string& path) {
  Stream stream;
  format::ChunkReader reader(path);
  while (const auto chunk = reader.next()) {
    if (auto batch = format::decode_batch(chunk->payload)) stream.push_back(std::move(*batch));
  }
  return stream;
}

void write_batch(const std::string& path, const format::Batch& batch) {
  if (const int error = format::append_chunk(path, format::encode(batch)))
    throw wavelens::system_error("cannot write " + path, error);
}

int32_t rank_of(const Stream& stream) {
  return stream.empty() || stream.back().process.empty() ? -1 : stream.back().process[0].rank;
}

// From -1 to 1, and the same for the same numbers.
double noise(uint64_t first, uint64_t second) {
  return static_cast<double>(
             static_cast<int64_t>(wavelens::mix_bits(wavelens::mix_bits(first + 1) + second))) /
         0x1p63;
}

// The sync points stay as they were, so nothing but the messages can tell.
void skew_ticks(format::Batch& batch, int64_t start_ns, double offset_ns, double drift) {
  if (batch.clock.size() < 2) return;
  const double ticks_per_ns = static_cast<double>(batch.clock.back().ticks - batch.clock[0].ticks) /
                              static_cast<double>(batch.clock.back().unix_ns - batch.clock[0].unix_ns);
  const auto skew = [&](uint64_t& ticks) {
    if (ticks != format::kNoTicks)
      ticks += std::llround((offset_ns + drift * static_cast<double>(batch.unix_ns(ticks) - start_ns)) *
                            ticks_per_ns);
  };
  for (format::Sample& sample : batch.samples) skew(sample.ticks);
  for (format::Counter& counter : batch.counters) skew(counter.ticks);
  for (format::Span& span : batch.spans) {
    skew(span.ticks);
    span.duration_ns += std::llround(drift * static_cast<double>(span.duration_ns));
  }
}

void move_messages(format::Batch& batch, int64_t first_rank, int64_t copy_size, int64_t rank_count) {
  namespace value = format::value;
  std::vector<bool> is_of_whole_job(batch.spans.size());
  for (const format::SpanValue& row : batch.span_values) {
    if (batch.strings[row.name] == value::kCommunicator) is_of_whole_job[row.span] = row.value == 0;
  }
  for (format::SpanValue& row : batch.span_values) {
    const std::string& name = batch.strings[row.name];
    if (is_of_whole_job[row.span] && name == value::kCommunicatorSize) row.value = rank_count;
    if (name == value::kPeer || (!is_of_whole_job[row.span] && name == value::kRoot)) row.value += first_rank;
    if (!is_of_whole_job[row.span] && name == value::kCommunicator) row.value ^= first_rank / copy_size;
  }
}

void vary_samples(format::Batch& batch, int64_t rank) {
  std::erase_if(batch.samples, [&](const format::Sample& sample) { return noise(rank, sample.ticks) > 0.8; });
  for (format::Sample& sample : batch.samples)
    sample.value += std::llround(0.2 * noise(rank, sample.stack) * static_cast<double>(sample.value));
}

void grow(const std::map<std::string, Stream>& streams, const std::string& directory, int64_t rank_count) {
  std::multimap<int64_t, const Stream*> real;
  const Stream* recorders = nullptr;
  for (const auto& [name, stream] : streams) {
    if (rank_of(stream) >= 0) real.emplace(rank_of(stream), &stream);
    if (!stream.empty() && stream[0].process.empty()) recorders = &stream;
  }
  if (real.empty() || recorders == nullptr) throw wavelens::Error("the recording has no ranks", "");
  const int64_t copy_size = real.rbegin()->first + 1;
  const int64_t start_ns = real.begin()->second->front().clock.at(0).unix_ns;
  for (int64_t rank = 0; rank < rank_count; ++rank) {
    const int64_t machine = rank / (kRanksPerMachine / copy_size * copy_size);
    for (auto [entry, end] = real.equal_range(rank % copy_size); entry != end; ++entry) {
      for (format::Batch batch : *entry->second) {
        format::Process& process = batch.process.at(0);
        process.host = fmt::format("node{:03}", machine);
        process.pid += static_cast<uint32_t>(1000 * (rank % kRanksPerMachine));
        process.rank = static_cast<int32_t>(rank);
        process.rank_count = static_cast<uint32_t>(rank_count);
        move_messages(batch, rank - rank % copy_size, copy_size, rank_count);
        vary_samples(batch, rank);
        if (machine != 0) skew_ticks(batch, start_ns, 2e6 * noise(machine, 0), 5e-5 * noise(machine, 1));
        write_batch(format::process_stream_path(directory, process), batch);
      }
    }
  }
  for (format::Batch batch : *recorders) {
    for (format::Fact& fact : batch.facts)
      fact.value = fact.key == format::fact::kHost ? "node000" : fact.value;
    write_batch(format::recorder_stream_path(directory, "node000", 1), batch);
  }
}

void skew(std::map<std::string, Stream>& streams, const std::string& directory, int32_t rank,
          double offset_ns, double drift) {
  for (auto& [name, stream] : streams) {
    for (format::Batch& batch : stream) {
      if (rank_of(stream) == rank) skew_ticks(batch, stream[0].clock.at(0).unix_ns, offset_ns, drift);
      write_batch(fmt::format("{}/{}", directory, name), batch);
    }
  }
}

int run(const std::vector<std::string>& words) {
  const bool grows = words.size() == 4 && words[2] == "grow";
  if (!grows && (words.size() != 6 || words[2] != "skew")) {
    fmt::print(stderr,
               "usage: vary_ranks REAL NEW grow RANKS | vary_ranks REAL NEW skew RANK OFFSET_NS PPM\n");
    return 2;
  }
  std::map<std::string, Stream> streams;
  for (const std::string& path : format::stream_paths(words[0]))
    streams[std::string(wavelens::base_name(path))] = read_stream(path);
  if (!std::filesystem::create_directory(words[1])) throw wavelens::Error(words[1] + " exists", "");
  std::filesystem::copy(format::names_directory(words[0]), format::names_directory(words[1]));
  if (grows) {
    grow(streams, words[1], std::stoi(words[3]));
  } else {
    skew(streams, words[1], std::stoi(words[3]), std::stod(words[4]), std::stod(words[5]) / 1e6);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "vary_ranks: {}\n", error.what());
    return 1;
  }
}
