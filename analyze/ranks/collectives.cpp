#include "analyze/ranks/collectives.h"
#include "support/text/ascii.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace kerf {
namespace {

constexpr size_t kMostListed = 400;
constexpr int64_t kEndsTogetherNs = 200'000;

// The launches of one operation of one group, by rank and in order.
using Series = std::map<uint32_t, std::vector<uint32_t>>;
// One for each rank of a Series.
using Instance = std::vector<std::pair<uint32_t, uint32_t>>;

bool has(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

std::string letters_of(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase(letters, '_');
  return letters;
}

// What each link carries, as a share of the size. This makes bandwidths comparable across operations and group sizes.
std::optional<double> bus_factor(std::string_view operation, double ranks) {
  const std::string name = letters_of(operation);
  if (has(name, "allreduce")) return 2 * (ranks - 1) / ranks;
  if (has(name, "allgather") || has(name, "reducescatter") || has(name, "alltoall")) return (ranks - 1) / ranks;
  return has(name, "broadcast") || name == "reduce" ? std::optional(1.0) : std::nullopt;
}

class Matcher {
 public:
  Matcher(const Report& report, const KernelTable& kernels, const std::vector<Steps>& steps)
      : report_(report), kernels_(kernels), phases_(report, steps) {}

  Collectives run() {
    std::vector<Instance> matched;
    for (const auto& [key, series] : collect()) {
      const KernelSite& site = report_.kernels.site(series.begin()->second.front());
      // Sends and receives pair two ranks, which the recording does not name.
      const std::string operation = letters_of(report_.strings[site.collective]);
      const bool is_pairwise = operation == "send" || operation == "recv";
      std::vector<Instance> instances = series.size() > 1 && !is_pairwise ? pair(series) : std::vector<Instance>();
      std::erase_if(instances, [this](const Instance& one) {
        return !std::ranges::all_of(one, [this](auto member) { return counts(member.second); });
      });
      if (instances.empty()) add_unmatched(series);
      std::ranges::move(instances, std::back_inserter(matched));
    }
    std::ranges::stable_sort(matched, {},
                             [this](const Instance& one) { return report_.kernels.end_ns(one.front().second); });
    for (const Instance& instance : matched) add(instance);
    for (auto& [key, summary] : summaries_) finish(result_.summaries.emplace_back(std::move(summary)));
    std::ranges::stable_sort(result_.summaries, std::greater(), &CollectiveSummary::time_ns);
    return std::move(result_);
  }

 private:
  std::map<std::tuple<StringId, StringId, KernelId>, Series> collect() {
    const std::vector<bool> communicates = communication_sites(report_);
    std::map<std::tuple<Maybe<uint32_t>, RecordingId, DeviceId>, uint32_t> ranks;
    const auto key_of = [this](const KernelSite& site) {
      const Stream& stream = report_.streams[site.stream];
      return std::tuple(report_.recordings[stream.recording].rank, stream.recording, stream.device);
    };
    for (const KernelSite& site : report_.kernels.sites) {
      if (communicates[report_.kernels.sites.id_of(site).index]) ranks[key_of(site)];
    }
    for (auto& [key, position] : ranks) {
      position = static_cast<uint32_t>(result_.ranks.size());
      result_.ranks.push_back({std::get<1>(key), std::get<2>(key)});
    }
    std::map<std::tuple<StringId, StringId, KernelId>, Series> all;
    std::vector<std::vector<uint32_t>*> of_site(communicates.size());
    for (uint32_t i = 0; i < report_.kernels.size() && !ranks.empty(); ++i) {
      if (!communicates[report_.kernels.site_index(i)]) continue;
      std::vector<uint32_t>*& launches = of_site[report_.kernels.site_index(i)];
      if (launches == nullptr) {
        const KernelSite& site = report_.kernels.site(i);
        const KernelId kernel = site.group.empty() ? kernels_.row_of(report_.kernels[i].site) : KernelId();
        launches =
            &all[{site.group, site.group.empty() ? StringId() : site.collective, kernel}][ranks.at(key_of(site))];
      }
      launches->push_back(i);
    }
    return all;
  }

  bool counts(uint32_t launch) const {
    const KernelSite& site = report_.kernels.site(launch);
    return site.timing == Timing::measured &&
           phases_.is_steady(report_.recording_of(site), report_.kernels.start_ns(launch));
  }

  std::vector<Instance> pair(const Series& series) const {
    const std::vector<uint32_t>& first = series.begin()->second;
    const bool in_order =
        std::ranges::all_of(series, [&](const auto& rank) { return rank.second.size() == first.size(); });
    const auto end_of = [this](uint32_t launch) { return report_.kernels.end_ns(launch); };
    std::vector<Instance> instances;
    for (size_t turn = 0; turn < first.size(); ++turn) {
      Instance instance;
      const int64_t end_ns = end_of(first[turn]);
      const int64_t slack_ns = std::min(kEndsTogetherNs, report_.kernels.duration_ns(first[turn]) / 2);
      for (const auto& [rank, launches] : series) {
        const auto found = in_order ? launches.begin() + static_cast<ptrdiff_t>(turn)
                                    : std::ranges::lower_bound(launches, end_ns - slack_ns, {}, end_of);
        if (found == launches.end() || (!in_order && end_of(*found) > end_ns + slack_ns)) break;
        instance.emplace_back(rank, *found);
      }
      if (instance.size() == series.size()) instances.push_back(std::move(instance));
    }
    return instances;
  }

  CollectiveSummary& summary_of(uint32_t launch) {
    const KernelSite& site = report_.kernels.site(launch);
    const std::string operation = site.collective.empty()
                                      ? kernels_.rows[kernels_.row_of(report_.kernels[launch].site)].name
                                      : std::string(report_.strings[site.collective]);
    const CollectiveSummary blank = {std::string(report_.strings[site.group]), operation, site.group_size,
                                     site.collective_bytes, std::string(report_.strings[site.element_type])};
    return summaries_.try_emplace({blank.group, operation, blank.bytes, blank.type}, blank).first->second;
  }

  // The first rank stands for them all.
  void add_unmatched(const Series& series) {
    for (const uint32_t launch : series.begin()->second) {
      if (!counts(launch)) continue;
      CollectiveSummary& summary = summary_of(launch);
      ++summary.count;
      summary.time_ns += report_.kernels.duration_ns(launch);
    }
  }

  // The first collective ends everywhere at once, so a rank that reaches its end sooner after its own start began
  // later.
  void find_late_starts(const Instance& instance) {
    std::vector<int64_t> since_start_ns;
    for (const auto& [rank, launch] : instance) {
      const int64_t start_ns = phases_.steady(result_.ranks[rank].process).start_ns;
      since_start_ns.push_back(report_.kernels.end_ns(launch) -
                               (start_ns == kAllTime.start_ns ? first_call_ns(result_.ranks[rank].process) : start_ns));
    }
    int64_t mean_ns = 0;
    for (const int64_t own_ns : since_start_ns) mean_ns += own_ns / std::ssize(instance);
    for (size_t i = 0; i < instance.size(); ++i) {
      RankTimes& rank = result_.ranks[instance[i].first];
      const int64_t late_ns = std::max<int64_t>(0, mean_ns - since_start_ns[i]);
      if (rank.collectives == 0) rank.late_start_ns = late_ns + late_ns / (std::ssize(instance) - 1);
    }
  }

  int64_t first_call_ns(RecordingId process) const {
    for (size_t i = 0; i < report_.calls.size(); ++i) {
      if (report_.recording_of(report_.calls.site(i)) == process) return report_.calls.start_ns(i);
    }
    return report_.kernels.start_ns(0);
  }

  void add(const Instance& instance) {
    const auto duration_of = [this](const auto& member) { return report_.kernels.duration_ns(member.second); };
    const auto [last, first] = std::ranges::minmax(instance, {}, duration_of);
    const int64_t transfer_ns = duration_of(last);
    if (result_.ranks[last.first].collectives == 0) find_late_starts(instance);
    int64_t waits_ns = 0;
    for (const auto& member : instance) {
      RankTimes& rank = result_.ranks[member.first];
      const int64_t wait_ns = duration_of(member) - transfer_ns;
      ++rank.collectives;
      rank.wait_ns += wait_ns;
      rank.transfer_ns += transfer_ns;
      waits_ns += wait_ns;
      if (result_.matched >= kMostListed) continue;
      result_.arrivals.push_back({static_cast<uint32_t>(result_.matched),
                                  member.first,
                                  {report_.kernels.start_ns(member.second), report_.kernels.end_ns(member.second)},
                                  wait_ns});
    }
    ++result_.matched;
    RankTimes& late = result_.ranks[last.first];
    ++late.times_last;
    late.caused_wait_ns += static_cast<double>(waits_ns) / static_cast<double>(instance.size() - 1);
    if (duration_of(first) > late.longest_caused_wait.duration_ns())
      late.longest_caused_wait = {report_.kernels.start_ns(first.second), report_.kernels.end_ns(first.second)};

    CollectiveSummary& summary = summary_of(instance.front().second);
    const Recording& recording = report_.recordings[late.process];
    ++summary.count;
    summary.time_ns += transfer_ns + waits_ns / std::ssize(instance);
    if (instance.size() < summary.group_size.value_or(recording.world_size.value_or(0))) return;
    summary.wait_ns = summary.wait_ns.value_or(0) + waits_ns / std::ssize(instance);
    summary.transfer_ns = summary.transfer_ns.value_or(0) + transfer_ns;
  }

  static void finish(CollectiveSummary& summary) {
    if (summary.transfer_ns && *summary.transfer_ns + *summary.wait_ns != summary.time_ns) {
      summary.transfer_ns.reset();
      summary.wait_ns.reset();
    }
    if (summary.transfer_ns.value_or(0) <= 0 || !summary.bytes || summary.group_size.value_or(0) < 2) return;
    if (const std::optional<double> factor = bus_factor(summary.operation, *summary.group_size)) {
      summary.bus_bytes_per_s = *factor * static_cast<double>(*summary.bytes) * static_cast<double>(summary.count) *
                                1e9 / static_cast<double>(*summary.transfer_ns);
    }
  }

  const Report& report_;
  const KernelTable& kernels_;
  const Phases phases_;
  Collectives result_;
  std::map<std::tuple<std::string, std::string, Maybe<uint64_t>, std::string>, CollectiveSummary> summaries_;
};

}  // namespace

Collectives match_collectives(const Report& report, const KernelTable& kernels, const std::vector<Steps>& steps) {
  return Matcher(report, kernels, steps).run();
}

}  // namespace kerf
