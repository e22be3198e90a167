#include "capture/identity.h"

#include <charconv>
#include <random>

#include "capture/system/host.h"
#include "support/version.h"

namespace kerf::capture {
namespace {

// The innermost launcher first: torchrun may run under mpirun, and both under Slurm.
constexpr std::pair<const char*, const char*> kRankVariables[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_NTASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

Maybe<uint32_t> number_in(const char* variable) {
  const std::string text = system::variable(variable).value_or("");
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? Maybe(value) : Maybe<uint32_t>();
}

std::vector<std::pair<std::string, std::string>> in_pairs(const std::vector<std::string>& words) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (size_t i = 0; i + 1 < words.size(); i += 2) pairs.emplace_back(words[i], words[i + 1]);
  return pairs;
}

}  // namespace

Recording begin_recording(const Settings& settings, Recording::Role role) {
  std::random_device source;
  Recording recording{.uid = uint64_t{source()} << 32 | source() | 1,
                      .role = role,
                      .producer = "kerf",
                      .producer_version = version(),
                      .host = system::host_name(),
                      .pid = system::process_id(),
                      .parent_pid = system::parent_id(),
                      .clock = system::host_clock(),
                      .start_ns = system::now_ns()};
  for (const auto& [rank, size] : kRankVariables) {
    recording.rank = number_in(rank);
    if (!recording.rank) continue;
    recording.world_size = number_in(size);
    break;
  }
  recording.settings = in_pairs(settings.described);
  recording.tags = in_pairs(settings.tags);
  return recording;
}

}  // namespace kerf::capture
