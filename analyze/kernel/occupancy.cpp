#include "analyze/kernel/occupancy.h"

#include <algorithm>
#include <span>

namespace kerf {
namespace {

constexpr uint32_t kKiB = 1024;
constexpr uint32_t kMaxBlockThreads = 1024;
constexpr uint32_t kMaxThreadRegisters = 255;
constexpr uint32_t kRegisterGranule = 256;   // a warp's registers come in multiples of this
constexpr uint32_t kUsualRegisters = 65536;  // an SM's
constexpr uint32_t kMaxPlausibleWarps = 256;
constexpr uint32_t kMaxPlausibleSharedBytes = 4096 * kKiB;

struct Architecture {
  uint32_t capability;  // major * 10 + minor
  uint32_t warps;
  uint32_t blocks;
  uint32_t shared_kib;
};
constexpr Architecture kArchitectures[] = {
    {61, 64, 32, 96},   {62, 64, 32, 64},   {70, 64, 32, 96},   {72, 64, 32, 96},
    {75, 32, 16, 64},   {80, 64, 32, 164},  {86, 48, 16, 100},  {87, 48, 16, 164},
    {89, 48, 24, 100},  {90, 64, 32, 228},  {100, 64, 32, 228}, {101, 48, 24, 228},
    {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100}, {121, 48, 24, 100}};

constexpr uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

// The smallest split of L1 and shared memory that gives at least `bytes`. Before Volta the size is fixed.
uint64_t carveout_for(const SmResources& sm, uint64_t bytes) {
  static constexpr uint32_t kTuring[] = {32};
  static constexpr uint32_t kOthers[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
  if (sm.compute_major < 7) return sm.shared_bytes;
  const bool turing = sm.compute_major == 7 && sm.compute_minor == 5;
  for (const uint32_t kib : turing ? std::span<const uint32_t>(kTuring) : std::span<const uint32_t>(kOthers)) {
    if (bytes <= kib * kKiB) return std::min(kib * kKiB, sm.shared_bytes);
  }
  return sm.shared_bytes;
}

std::optional<uint32_t> blocks_by_registers(const SmResources& sm, uint32_t registers, uint64_t warps) {
  if (registers == 0) return std::nullopt;
  if (registers > kMaxThreadRegisters) return 0;
  const uint64_t per_warp = round_up(registers * kWarpThreads, kRegisterGranule);
  // Tegra's 6.2 lets a block have only half of the register file.
  const uint32_t per_block = sm.compute_major == 6 && sm.compute_minor == 2 ? sm.registers / 2 : sm.registers;
  if (per_warp * round_up(warps, kSchedulers) > per_block) return 0;
  return static_cast<uint32_t>(sm.registers / kSchedulers / per_warp * kSchedulers / warps);
}

std::optional<uint32_t> blocks_by_shared_memory(const SmResources& sm, const BlockDemand& block) {
  if (block.shared_bytes > sm.max_shared_bytes_per_block) return 0;
  const uint64_t bytes =
      round_up(uint64_t{block.shared_bytes} + sm.reserved_shared_bytes, std::max(sm.shared_granule_bytes, 1U));
  if (bytes == 0) return std::nullopt;
  const uint64_t offered =
      block.carveout_bytes ? carveout_for(sm, std::max<uint64_t>(*block.carveout_bytes, bytes)) : sm.shared_bytes;
  return static_cast<uint32_t>(offered / bytes);
}

}  // namespace

std::optional<SmResources> sm_resources(const Device& device) {
  if (!device.compute_major || !device.compute_minor || *device.compute_minor > 9) return std::nullopt;
  // ROCm gives its own architecture numbers as compute capabilities.
  if (device.name.starts_with("AMD")) return std::nullopt;
  const uint64_t capability = uint64_t{*device.compute_major} * 10 + *device.compute_minor;
  if (capability < kArchitectures[0].capability) return std::nullopt;
  const auto* found = std::ranges::find(kArchitectures, capability, &Architecture::capability);
  const Architecture usual = found == std::end(kArchitectures) ? Architecture{} : *found;
  const auto given = [](Maybe<uint32_t> value, uint32_t fallback) { return value.value_or(0) > 0 ? *value : fallback; };

  SmResources sm{*device.compute_major, *device.compute_minor};
  sm.max_warps = given(device.max_threads_per_sm, usual.warps * kWarpThreads) / kWarpThreads;
  sm.max_blocks = given(device.max_blocks_per_sm, usual.blocks);
  sm.registers = given(device.registers_per_sm, kUsualRegisters);
  sm.shared_bytes = given(device.shared_bytes_per_sm, usual.shared_kib * kKiB);
  sm.reserved_shared_bytes = sm.compute_major >= 8 ? kKiB : 0;
  sm.shared_granule_bytes = sm.compute_major >= 8 ? 128 : 256;
  if (sm.max_warps == 0 || sm.max_warps > kMaxPlausibleWarps || sm.max_blocks == 0 ||
      sm.shared_bytes <= sm.reserved_shared_bytes || sm.shared_bytes > kMaxPlausibleSharedBytes) {
    return std::nullopt;
  }
  // The device's own figure is not used: some sources give the 48 KiB that holds without opting in.
  sm.max_shared_bytes_per_block = sm.compute_major >= 7 ? sm.shared_bytes - sm.reserved_shared_bytes : 48 * kKiB;
  return sm;
}

std::string_view to_string(OccupancyLimiter limiter) {
  constexpr std::string_view kNames[] = {"warps", "blocks", "registers", "shared_memory"};
  return kNames[static_cast<size_t>(limiter)];
}

std::string_view describe(OccupancyLimiter limiter) {
  constexpr std::string_view kNames[] = {"warp slots", "block slots", "registers", "shared memory"};
  return kNames[static_cast<size_t>(limiter)];
}

Occupancy occupancy(const SmResources& sm, const BlockDemand& block) {
  Occupancy result;
  result.blocks_by_slots = sm.max_blocks;
  if (block.threads == 0 || sm.max_warps == 0) return result;
  const uint64_t warps = round_up(block.threads, kWarpThreads) / kWarpThreads;
  result.blocks_by_warps = block.threads > kMaxBlockThreads ? 0 : static_cast<uint32_t>(sm.max_warps / warps);
  result.blocks_by_registers = blocks_by_registers(sm, block.registers, warps);
  result.blocks_by_shared_memory = blocks_by_shared_memory(sm, block);

  // A tie goes to the earlier, since relieving the later one alone would gain nothing.
  result.blocks_per_sm = result.blocks_by_warps;
  const auto limit = [&result](std::optional<uint32_t> blocks, OccupancyLimiter limiter) {
    if (!blocks || *blocks >= result.blocks_per_sm) return;
    result.blocks_per_sm = *blocks;
    result.limiter = limiter;
  };
  limit(result.blocks_by_slots, OccupancyLimiter::blocks);
  limit(result.blocks_by_registers, OccupancyLimiter::registers);
  limit(result.blocks_by_shared_memory, OccupancyLimiter::shared_memory);
  result.warps_per_sm = static_cast<uint32_t>(result.blocks_per_sm * warps);
  result.fraction = static_cast<double>(result.warps_per_sm) / sm.max_warps;
  return result;
}

uint64_t resident_blocks(const Occupancy& occupancy, const BlockDemand& block, uint32_t sm_count) {
  const uint64_t cluster = std::max(block.cluster_blocks, 1U);
  return uint64_t{occupancy.blocks_per_sm} * sm_count / cluster * cluster;
}

OccupancyCurves occupancy_curves(const SmResources& sm, const BlockDemand& block) {
  const auto curve = [&](uint32_t BlockDemand::* varied, uint32_t first, uint32_t step, uint32_t last) {
    std::vector<uint32_t> values = {last, std::min(block.*varied, last)};
    for (uint32_t value = first; value < last; value += step) values.push_back(value);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    std::vector<OccupancyCurves::Point> points;
    BlockDemand changed = block;
    for (const uint32_t value : values) {
      changed.*varied = value;
      points.push_back({value, occupancy(sm, changed).fraction});
    }
    return points;
  };
  return {curve(&BlockDemand::threads, kWarpThreads, kWarpThreads, kMaxBlockThreads),
          curve(&BlockDemand::registers, 8, 8, kMaxThreadRegisters),
          curve(&BlockDemand::shared_bytes, 0, kKiB, sm.max_shared_bytes_per_block)};
}

}  // namespace kerf
