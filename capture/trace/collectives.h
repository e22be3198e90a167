// Gives NCCL's kernels their operation, group and size, from the payloads of NCCL's own NVTX ranges.
//
// A collective's range holds its launch, unless the program has opened a group: then the range of the outermost
// ncclGroupEnd holds one launch for all of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kerf::capture {

class Session;

constexpr std::string_view kNcclDomain = "NCCL";

struct NcclPayload {
  std::optional<uint64_t> communicator;  // the same on every rank
  std::optional<uint64_t> bytes;
  std::optional<uint64_t> ranks;
};

// For the ranges of NCCL's domain, also before CUDA has started.
void nccl_range_begins(std::string_view name, const NcclPayload& payload);
void nccl_range_ends(const NcclPayload& payload);

void start_collectives(Session& session);

}  // namespace kerf::capture
