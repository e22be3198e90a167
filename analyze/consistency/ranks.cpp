#include "analyze/consistency/ranks.h"

#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr size_t kMostStretches = 8;

// Such as "2, 5-7".
std::string absent_ranks(std::set<uint32_t> present, uint32_t size) {
  present.insert(size);
  std::string text;
  size_t stretches = 0;
  uint32_t next = 0;
  for (const uint32_t rank : present) {
    if (rank > next && stretches++ == kMostStretches) return text + " and others";
    if (rank > next) text += formatted("{}{}", text.empty() ? "" : ", ", next);
    if (rank > next + 1) text += formatted("-{}", rank - 1);
    next = rank + 1;
  }
  return text;
}

}  // namespace

std::set<uint32_t> working_ranks(const Report& report) {
  std::set<uint32_t> ranks;
  for (const Stream& stream : report.streams) {
    if (const Maybe<uint32_t> rank = report.recordings[stream.recording].rank) ranks.insert(*rank);
  }
  if (!ranks.empty()) return ranks;
  for (const Recording& recording : report.recordings) {
    if (recording.rank) ranks.insert(*recording.rank);
  }
  return ranks;
}

std::vector<Doubt> check_ranks(const Report& report, bool whole_job) {
  std::set<uint32_t> recorded;
  uint32_t size = 0;
  for (const Recording& recording : report.recordings) {
    if (!recording.rank) continue;
    recorded.insert(*recording.rank);
    size = std::max({size, recording.world_size.value_or(0), *recording.rank + 1});
  }
  const std::set<uint32_t> ranks = working_ranks(report);
  if (ranks.size() == size || (recorded.size() == 1 && !whole_job)) return {};
  const uint64_t count = size - ranks.size();
  const std::string reason = formatted("{} of {} ranks {} missing{}", format_count(count), format_count(size),
                                       count == 1 ? "is" : "are", recorded == ranks ? "" : " or without GPU work");
  const std::string message = formatted(
      "{} ({} {}), so the job's totals are too low, and its slowest rank may not be here. Give the files of all ranks, "
      "or "
      "look at one with --rank",
      reason, count == 1 ? "rank" : "ranks", absent_ranks(ranks, size));
  return {{{Severity::warning, std::string(kMissingRanksCode), message, count},
           reason,
           ~unsigned{Doubt::kernel_statistics}}};
}

}  // namespace kerf
