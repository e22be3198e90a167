#include "capture/trace/collectives.h"

#include <map>

#include "capture/session/graph_nodes.h"
#include "capture/session/session.h"
#include "support/text/ascii.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxRemembered = size_t{1} << 16;

struct Collective {
  char operation[24] = {};  // empty for several that differ
  uint64_t communicator = 0;
  std::optional<uint64_t> bytes;  // as NCCL counts them; none for several, which may take several kernels
};

// It has no destructor, since a thread may make calls while it ends.
struct ThreadState {
  int ranges = 0;
  int groups = 0;
  bool several_communicators = false;
  std::optional<Collective> pending;

  std::optional<Collective> launching() const { return ranges > 0 && !several_communicators ? pending : std::nullopt; }
};
thread_local ThreadState this_thread;

struct Known {
  std::mutex mutex;
  std::map<uint64_t, uint32_t> ranks;  // by communicator
  std::map<uint32_t, Collective> by_correlation;
  std::atomic<bool> any = false;
  GraphNodes<std::optional<Collective>> nodes;
};

Known& known() {
  static auto* kept = new Known;  // used while the process exits
  return *kept;
}

void learn_ranks(const NcclPayload& payload) {
  if (!payload.communicator || !payload.ranks) return;
  const std::lock_guard lock(known().mutex);
  if (known().ranks.size() < kMaxRemembered)
    known().ranks[*payload.communicator] = static_cast<uint32_t>(*payload.ranks);
}

// For these, NCCL gives the size of one rank's share.
bool counts_a_share(std::string_view operation) {
  return operation == "allgather" || operation == "reducescatter" || operation == "alltoall" || operation == "gather" ||
         operation == "scatter";
}

void describe(const CUpti_ActivityKernel9& record, KernelSite& site, Part& part) {
  std::optional<Collective> collective = site.graph_node != 0 ? known().nodes.of(site.graph_node) : std::nullopt;
  const std::lock_guard lock(known().mutex);
  if (const auto launch = known().by_correlation.find(record.correlationId); launch != known().by_correlation.end())
    collective = launch->second;
  if (!collective) return;
  site.collective = part.builder().string(collective->operation);
  site.group = part.builder().string(formatted("{:016x}", collective->communicator));
  if (const auto ranks = known().ranks.find(collective->communicator); ranks != known().ranks.end())
    site.group_size = ranks->second;
  const bool share = counts_a_share(collective->operation);
  if (collective->bytes && (!share || site.group_size))
    site.collective_bytes = *collective->bytes * (share ? *site.group_size : 1);
}

}  // namespace

void nccl_range_begins(std::string_view name, const NcclPayload& payload) {
  ThreadState& self = this_thread;
  if (self.ranges++ == 0 && name == "ncclGroupStart") ++self.groups;
  if (self.ranges == 1 && name == "ncclGroupEnd" && self.groups > 0) --self.groups;
  learn_ranks(payload);
  if (!payload.communicator || !payload.bytes || !name.starts_with("nccl")) return;
  Collective added = {.communicator = *payload.communicator, .bytes = payload.bytes};
  lower_case(name.substr(4)).copy(added.operation, sizeof added.operation - 1);
  if (self.pending) {
    self.several_communicators |= self.pending->communicator != added.communicator;
    if (std::string_view(self.pending->operation) != added.operation) added.operation[0] = '\0';
    added.bytes.reset();
  }
  self.pending = added;
  known().any = true;
}

void nccl_range_ends(const NcclPayload& payload) {
  learn_ranks(payload);
  ThreadState& self = this_thread;
  if (self.ranges > 0) {
    if (--self.ranges == 0 && self.groups == 0) self = {};
  }
}

void start_collectives(Session& session) {
  const auto launches = [](std::string_view name) { return name.starts_with("cuLaunchKernel"); };
  session.listen(
      CUPTI_CB_DOMAIN_DRIVER_API, call_ids(session.cupti(), CUPTI_CB_DOMAIN_DRIVER_API, launches),
      [](CUpti_CallbackId, const void* data) {
        if (!known().any) return;
        const std::optional<Collective> collective = this_thread.launching();
        if (!collective) return;
        const std::lock_guard lock(known().mutex);
        auto& remembered = known().by_correlation;
        if (remembered.size() >= kMaxRemembered) remembered.erase(remembered.begin());
        remembered[static_cast<const CUpti_CallbackData*>(data)->correlationId] = *collective;
      },
      Session::Sites::entry);
  session.follow_graph_nodes(known().nodes, [] { return this_thread.launching(); });
  session.on_kernel([](const CUpti_ActivityKernel9& record, KernelSite& site, Part& part) {
    if (known().any) describe(record, site, part);
    return true;
  });
}

}  // namespace kerf::capture
