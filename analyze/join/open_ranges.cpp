#include "analyze/join/open_ranges.h"

#include <algorithm>

namespace kerf {
namespace {

// How many open ranges are tried. Only ranges that overlap without nesting make a search go past the first.
constexpr size_t kSearchDepth = 64;

// A thread runs beside its lender, rather than for it, when the lender launches again this often between its launches.
constexpr uint64_t kLaunchesPerInterruption = 3;

struct ThreadState {
  std::vector<uint32_t> nested;        // open push/pop and operator ranges, oldest first
  std::vector<uint32_t> overlapping;   // open start/end ranges
  int64_t lends_until_ns = INT64_MIN;  // the end of its own NVTX ranges: those not under another thread's
  bool listed = false;                 // among its process's lenders
  int64_t in_call_until_ns = INT64_MIN;

  Position lent_range;  // what it lent for the last launch of `borrower`, if that came after its own last
  ThreadId borrower;
  std::vector<uint32_t> guests;  // other threads' NVTX ranges under its own, since its last call

  uint64_t borrowed_launches = 0;
  uint64_t interruptions = 0;
};

// One pass over ranges and calls in order of time.
class Sweep {
 public:
  Sweep(const Report& report, const std::vector<bool>& launches, const std::vector<bool>& independent,
        Attribution& attribution)
      : report_(report),
        ranges_(report.ranges),
        launches_(launches),
        independent_(independent),
        attribution_(attribution),
        threads_(report.threads.size()),
        lenders_(report.recordings.size()),
        thread_launches_(report.threads.size()),
        borrowed_(report.ranges.size()) {
    for (size_t call = 0; call < launches.size(); ++call) {
      if (launches[call]) thread_launches_[report.calls.site(call).thread.index] = true;
    }
  }

  // Returns the threads that turned out to run beside their lenders.
  std::vector<bool> run() {
    uint32_t range = 0;
    for (uint32_t call = 0; call < report_.calls.size(); ++call) {
      while (range < ranges_.size() && ranges_.start_ns(range) <= report_.calls.start_ns(call)) open(range++);
      place(call);
    }
    while (range < ranges_.size()) open(range++);
    std::vector<bool> independent;
    for (const ThreadState& thread : threads_) {
      independent.push_back(thread.interruptions >= 3 &&
                            thread.borrowed_launches < kLaunchesPerInterruption * thread.interruptions);
    }
    return independent;
  }

 private:
  struct Loan {
    ThreadId lender;
    Position range;
  };

  // The last of `stack` that is open at `now_ns` and stays so until `until_ns`. Forgets those that have closed.
  Position last_open(std::vector<uint32_t>& stack, int64_t now_ns, int64_t until_ns) const {
    while (!stack.empty() && ranges_.end_ns(stack.back()) < now_ns) stack.pop_back();
    for (size_t i = stack.size(); i > 0 && stack.size() - i < kSearchDepth; --i) {
      if (ranges_.end_ns(stack[i - 1]) >= until_ns) return stack[i - 1];
    }
    return {};
  }

  // A start/end range that outlasts the push/pop range around its start does not take that one's work.
  Position innermost(ThreadState& thread, int64_t now_ns, int64_t until_ns) const {
    const Position nested = last_open(thread.nested, now_ns, until_ns);
    const Position overlapping = last_open(thread.overlapping, now_ns, until_ns);
    if (!nested || !overlapping) return nested ? nested : overlapping;
    return *overlapping > *nested && ranges_.end_ns(*overlapping) <= ranges_.end_ns(*nested) ? overlapping : nested;
  }

  // A thread that launches work itself lends before one that never does.
  Loan borrow(ThreadId borrower, int64_t now_ns, int64_t until_ns) {
    if (independent_[borrower.index]) return {};
    std::vector<ThreadId>& lenders = lenders_[report_.threads[borrower].recording.index];
    size_t counts[2] = {};
    ThreadId found[2];
    for (size_t i = 0; i < lenders.size();) {
      if (i == kSearchDepth) return {};
      ThreadState& lender = threads_[lenders[i].index];
      if (lender.lends_until_ns < now_ns) {
        lender.listed = false;
        lenders[i] = lenders.back();
        lenders.pop_back();
        continue;
      }
      if (lenders[i] != borrower) {
        const int preference = thread_launches_[lenders[i].index] ? 0 : 1;
        ++counts[preference];
        found[preference] = lenders[i];
      }
      ++i;
    }
    const int preference = counts[0] > 0 ? 0 : 1;
    if (counts[preference] != 1) return {};
    const Position range = innermost(threads_[found[preference].index], now_ns, until_ns);
    return {found[preference], enclosing_nvtx_range(report_, attribution_, range)};
  }

  bool is_named_around(Position range, StringId name) const {
    for (size_t depth = 0; range && depth < kSearchDepth; ++depth, range = attribution_.parent_of_range[*range]) {
      if (ranges_.site(*range).name == name) return true;
    }
    return false;
  }

  // A thread that marks its own ranges may be a peer. It is taken for a helper only while the lender keeps out of CUDA.
  Position borrow_for_range(uint32_t range) {
    const RangeSite& site = ranges_.site(range);
    const Loan loan = borrow(site.thread, ranges_.start_ns(range), ranges_.end_ns(range));
    if (!loan.range || site.kind == RangeKind::operation || site.kind == RangeKind::mark) return loan.range;
    ThreadState& lender = threads_[loan.lender.index];
    if (lender.in_call_until_ns > ranges_.start_ns(range) || is_named_around(loan.range, site.name)) return {};
    lender.guests.push_back(range);
    return loan.range;
  }

  void open(uint32_t range) {
    const RangeSite& site = ranges_.site(range);
    ThreadState& thread = threads_[site.thread.index];
    const int64_t end_ns = ranges_.end_ns(range);
    Position parent = innermost(thread, ranges_.start_ns(range), end_ns);
    if (parent) {
      borrowed_[range] = borrowed_[*parent];
    } else {
      parent = borrow_for_range(range);
      borrowed_[range] = parent.has_value();
    }
    attribution_.parent_of_range[range] = parent;
    if (site.kind == RangeKind::mark) return;

    std::vector<uint32_t>& stack = site.kind == RangeKind::start_end ? thread.overlapping : thread.nested;
    while (!stack.empty() && ranges_.end_ns(stack.back()) <= ranges_.start_ns(range) &&
           ranges_.end_ns(stack.back()) < end_ns) {
      stack.pop_back();
    }
    stack.push_back(range);
    if (site.kind == RangeKind::operation || borrowed_[range]) return;
    thread.lends_until_ns = std::max(thread.lends_until_ns, end_ns);
    if (!thread.listed) lenders_[report_.recording_of(site).index].push_back(site.thread);
    thread.listed = true;
  }

  void place(uint32_t call) {
    const Event<CallSite> event = report_.calls[call];
    const ThreadId id = report_.calls.site(event).thread;
    ThreadState& thread = threads_[id.index];
    thread.in_call_until_ns = std::max(thread.in_call_until_ns, event.end_ns());
    for (const uint32_t guest : thread.guests) {
      if (ranges_.end_ns(guest) > event.start_ns) attribution_.parent_of_range[guest] = {};
    }
    thread.guests.clear();

    // With a coarse clock, a call of no length can lie on the end of its range.
    const int64_t until_ns = event.start_ns + std::min<int64_t>(event.duration_ns, 1);
    Position range = innermost(thread, event.start_ns, until_ns);
    if (!range) {
      const Loan loan = borrow(id, event.start_ns, until_ns);
      range = loan.range;
      if (range && launches_[call]) {
        ++thread.borrowed_launches;
        threads_[loan.lender.index].lent_range = range;
        threads_[loan.lender.index].borrower = id;
      }
    }
    attribution_.range_of_call[call] = range;
    if (launches_[call] && thread.lent_range) {
      if (ranges_.end_ns(*thread.lent_range) > event.start_ns) ++threads_[thread.borrower.index].interruptions;
      thread.lent_range = {};
    }
  }

  const Report& report_;
  const EventTable<RangeSite>& ranges_;
  const std::vector<bool>& launches_;     // by call
  const std::vector<bool>& independent_;  // by thread
  Attribution& attribution_;
  std::vector<ThreadState> threads_;
  std::vector<std::vector<ThreadId>> lenders_;  // by recording
  std::vector<bool> thread_launches_;
  std::vector<bool> borrowed_;  // by range: it, or one around it, is under another thread's
};

}  // namespace

void find_open_ranges(const Report& report, Attribution& attribution) {
  attribution.range_of_call.assign(report.calls.size(), {});
  attribution.parent_of_range.assign(report.ranges.size(), {});
  if (report.ranges.empty()) return;
  std::vector<bool> launches(report.calls.size());
  for (const std::vector<Position>& calls : attribution.call_of_work) {
    for (const Position call : calls) {
      if (call) launches[*call] = true;
    }
  }
  const std::vector<bool> nobody(report.threads.size());
  const std::vector<bool> independent = Sweep(report, launches, nobody, attribution).run();
  if (independent != nobody) Sweep(report, launches, independent, attribution).run();
}

}  // namespace kerf
