#include "analyze/summary/variants.h"

#include <algorithm>
#include <tuple>

#include "format/model/kernel_name.h"

namespace kerf {

Variants::Key Variants::key_of(const Report& report, const KernelSite& site) {
  return {std::string(short_name(report.strings[site.name])), site.code};
}

void Variants::add(const Report& batch) {
  if (std::ranges::none_of(batch.kernels.sites, &KernelSite::code)) return;
  by_site_.resize(batch.kernels.sites.size());
  for (const Event<KernelSite> launch : batch.kernels) {
    Use& use = by_site_[launch.site.index];
    use = {use.launches + 1, std::max(use.last_ns, launch.start_ns)};
  }
}

std::map<Variants::Key, uint32_t> Variants::numbers(const Report& report) const {
  constexpr uint64_t kLaunchesPerRareLaunch = 8;
  std::map<std::string, std::map<uint32_t, Use>> by_name;
  for (size_t i = 0; i < by_site_.size(); ++i) {
    const auto [name, code] = key_of(report, report.kernels.sites[Id<KernelSite>(i)]);
    Use& use = by_name[name][code];
    use = {use.launches + by_site_[i].launches, std::max(use.last_ns, by_site_[i].last_ns)};
  }
  std::map<Key, uint32_t> numbers;
  for (const auto& [name, codes] : by_name) {
    if (codes.size() < 2) continue;
    uint64_t most = 0;
    for (const auto& [code, use] : codes) most = std::max(most, use.launches);
    std::vector<std::tuple<bool, int64_t, uint32_t>> ranked;
    for (const auto& [code, use] : codes)
      ranked.emplace_back(use.launches * kLaunchesPerRareLaunch >= most, use.last_ns, code);
    std::ranges::sort(ranked, std::greater());
    for (uint32_t i = 0; i < ranked.size(); ++i) numbers[{name, std::get<2>(ranked[i])}] = i + 1;
  }
  return numbers;
}

}  // namespace kerf
