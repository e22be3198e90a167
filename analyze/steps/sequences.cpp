#include "analyze/steps/sequences.h"

#include <algorithm>
#include <set>

#include "analyze/join/call_kind.h"
#include "analyze/join/range_names.h"
#include "analyze/steps/trials.h"
#include "support/last_lookup.h"

namespace kerf {
namespace {

// One for each call, with kWaitToken for one that has no work.
LargeVector<Symbol> symbols_of_calls(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                     std::vector<Sequence>& sequences) {
  LargeVector<Symbol> symbols;
  symbols.reserve(report.calls.size());
  for (uint32_t call = 0; call < report.calls.size(); ++call) symbols.push_back({kWaitToken, 0, call});
  std::vector<bool> seen_sites(report.kernels.sites.size());
  std::set<std::tuple<RecordingId, StringId, Dim3, Maybe<uint32_t>, Maybe<uint32_t>, uint32_t>> variants;
  const auto note_site = [&](uint32_t index, uint32_t call) {
    const KernelSite& site = report.kernels.sites[Id<KernelSite>(index)];
    const RecordingId process = report.recording_of(site);
    seen_sites[index] = true;
    if (variants.emplace(process, site.name, site.block, site.registers, site.dynamic_shared_bytes, site.code).second)
      sequences[process.index].new_variants.push_back(call);
  };
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    const Work work = work_in(report.kernels, {WorkKind::kernel, i});
    const Position call = attribution.call_of(work.ref);
    if (!call) continue;
    Symbol& symbol = symbols[*call];
    symbol.token = symbol.token == kWaitToken ? kKernelToken + 2 * kernel_of(work, kernels).index : symbol.token | 1U;
    symbol.work_ns += static_cast<float>(natural_duration_ns(work, kernels));
    if (!seen_sites[work.site]) note_site(work.site, *call);
  }
  for (const WorkKind kind : {WorkKind::copy, WorkKind::memset}) {
    for (uint32_t i = 0; i < rows_of(report, kind).size(); ++i) {
      const Position call = attribution.call_of({kind, i});
      if (!call || symbols[*call].token != kWaitToken) continue;
      symbols[*call].token =
          kind == WorkKind::copy ? kCopyToken + static_cast<uint32_t>(report.copies.site(i).direction) : kMemsetToken;
    }
  }
  return symbols;
}

// By range: it is a compiler's, or inside one. Empty if none is.
std::vector<bool> ranges_of_compilers(const Report& report, const Attribution& attribution) {
  std::vector<bool> sites;
  for (const RangeSite& site : report.ranges.sites) sites.push_back(names_compilation(report.strings[site.name]));
  std::vector<bool> ranges(std::ranges::count(sites, true) > 0 ? report.ranges.size() : 0);
  for (uint32_t range = 0; range < ranges.size(); ++range) {
    const Position parent = attribution.parent_of_range[range];
    ranges[range] = sites[report.ranges.site_index(range)] || (parent && ranges[*parent]);
  }
  return ranges;
}

// By half a token: a number for its kernel's name, which variants share.
std::vector<uint32_t> names_of_tokens(const Report& report, const KernelTable& kernels) {
  std::vector<uint32_t> names(kKernelToken / 2 + kernels.rows.size());
  for (uint32_t site = 0; site < report.kernels.sites.size(); ++site) {
    const Id<KernelSite> id(site);
    if (const auto row = kernels.row_of(id); row.valid())
      names[kKernelToken / 2 + row.index] = report.kernels.sites[id].name.index + 1;
  }
  return names;
}

void leave_out_trials(const std::vector<uint32_t>& names, const EventRecords& records, Sequence& sequence) {
  const std::vector<Iteration> trials = find_trials(
      sequence.symbols, {sequence.new_variants, [&names](uint32_t token) { return names[token / 2]; },
                         [&records](uint32_t from, uint32_t until) { return records.count(from, until) > 0; }});
  if (trials.empty()) return;
  LargeVector<Symbol> left;
  uint32_t i = 0;
  for (const Iteration trial : trials) {
    for (; i < trial.first; ++i) left.push_back(sequence.symbols[i]);
    for (; i < trial.end; ++i) sequence.trials_ns += sequence.symbols[i].work_ns;
  }
  sequence.after_trials = static_cast<uint32_t>(left.size());
  for (; i < sequence.symbols.size(); ++i) left.push_back(sequence.symbols[i]);
  sequence.symbols = std::move(left);
  std::erase_if(sequence.new_variants, [&sequence](uint32_t call) {
    return !std::ranges::binary_search(sequence.symbols, call, {}, &Symbol::call);
  });
}

}  // namespace

std::vector<Sequence> read_sequences(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                     const EventRecords& records) {
  std::vector<Sequence> sequences(report.recordings.size());
  const std::vector<CallKind> kinds = call_kinds(report);
  const std::vector<bool> compiling = ranges_of_compilers(report, attribution);
  LastLookup<ThreadId, Sequence*> of_thread;
  for (const Symbol& symbol : symbols_of_calls(report, attribution, kernels, sequences)) {
    if (const Position range = attribution.range_of_call[symbol.call]; !compiling.empty() && range && compiling[*range])
      continue;
    const ThreadId thread = report.calls.site(symbol.call).thread;
    Sequence& sequence = *of_thread(thread, [&] { return &sequences[report.threads[thread].recording.index]; });
    if (symbol.token != kWaitToken) {
      ++sequence.launches;
      if (symbol.token >= kKernelToken && std::exchange(sequence.launching, thread) != thread) ++sequence.switches;
    } else if (kinds[report.calls.site_index(symbol.call)] != CallKind::sync || sequence.symbols.empty() ||
               sequence.symbols.end()[-1].token == kWaitToken) {
      continue;
    }
    sequence.symbols.push_back(symbol);
  }
  const std::vector<uint32_t> names = names_of_tokens(report, kernels);
  for (Sequence& sequence : sequences) {
    std::ranges::sort(sequence.new_variants);
    leave_out_trials(names, records, sequence);
  }
  return sequences;
}

}  // namespace kerf
