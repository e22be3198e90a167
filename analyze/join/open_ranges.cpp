#include "analyze/join/open_ranges.h"

#include <algorithm>
#include "support/last_lookup.h"

namespace kerf {
namespace {

// How many threads are tried as lenders, and how many of a lender's ranges for a name. Past that, nothing is borrowed.
constexpr size_t kSearchDepth = 64;

// A thread runs beside its lender when more than one loan in this many finds the lender at work.
constexpr uint64_t kLoansPerConflict = 3;
// A lender that goes on launching in its range once the helper is done is no sign of that, so it takes a few times.
constexpr uint64_t kLeastInterruptions = 3;
// Threads that stop borrowing become lenders, which may expose others. The last sweep lets nobody borrow.
constexpr int kMostSweeps = 5;

struct Around {
  Position range;
  ThreadId lender;  // none for the thread's own range
  // It stays the answer in this span, unless another range opens.
  TimeSpan holds = {INT64_MAX, INT64_MIN};
};

struct ThreadState {
  std::vector<uint32_t> nested;       // open push/pop and operator ranges, oldest first
  std::vector<uint32_t> overlapping;  // open start/end ranges
  Around last;                        // of its last call
  uint32_t ranges_at_last = 0;        // how many had opened by then

  int64_t lends_until_ns = INT64_MIN;  // the end of its own NVTX ranges: those not under another thread's
  bool listed = false;                 // among its process's lenders
  int64_t in_call_until_ns = INT64_MIN;
  Position lent_range;  // what it lent for the last launch of `borrower`, if that came after its own last
  ThreadId borrower;
  std::vector<uint32_t> borrowing_ranges;  // other threads' NVTX ranges under its own, since its last call

  uint64_t loans = 0;          // for its launches and NVTX ranges
  uint64_t interruptions = 0;  // the lender launched between two of its launches
  uint64_t shared_ranges = 0;  // the lender was in CUDA during one of its ranges, or had one of that name

  bool runs_beside_lender() const {
    return (interruptions >= kLeastInterruptions || shared_ranges > 0) &&
           loans < kLoansPerConflict * (interruptions + shared_ranges);
  }
};

class Sweep {
 public:
  Sweep(const Report& report, std::vector<bool>& is_helper, Attribution& attribution)
      : report_(report),
        ranges_(report.ranges),
        launches_(attribution.launches),
        is_helper_(is_helper),
        attribution_(attribution),
        threads_(report.threads.size()),
        lenders_(report.recordings.size()),
        borrowed_(report.ranges.size()) {}

  // False when some thread turned out to be no helper.
  bool run() {
    attribution_.range_of_call.clear();
    attribution_.parent_of_range.clear();
    for (uint32_t call = 0; call < report_.calls.size(); ++call) {
      open_until(report_.calls.start_ns(call));
      place(call);
    }
    open_until(INT64_MAX);
    const std::vector<bool> assumed = is_helper_;
    for (size_t i = 0; i < threads_.size(); ++i) is_helper_[i] = assumed[i] && !threads_[i].runs_beside_lender();
    return is_helper_ == assumed;
  }

 private:
  // The last of `stack` that is open at `now_ns` and stays so until `until_ns`. Forgets those that have closed.
  Position last_open(std::vector<uint32_t>& stack, int64_t now_ns, int64_t until_ns) const {
    while (!stack.empty() && ranges_.end_ns(stack.back()) < now_ns) stack.pop_back();
    if (!stack.empty() && ranges_.end_ns(stack.back()) >= until_ns) return stack.back();
    const auto shorter = std::ranges::partition_point(stack, [&](uint32_t i) { return ranges_.end_ns(i) >= until_ns; });
    return shorter == stack.begin() ? Position() : Position(shorter[-1]);
  }

  // A start/end range that outlasts the push/pop range around its start does not take that one's work.
  Position innermost(ThreadState& thread, int64_t now_ns, int64_t until_ns) const {
    const Position nested = last_open(thread.nested, now_ns, until_ns);
    const Position overlapping = last_open(thread.overlapping, now_ns, until_ns);
    if (!nested || !overlapping) return nested ? nested : overlapping;
    return *overlapping > *nested && ranges_.end_ns(*overlapping) <= ranges_.end_ns(*nested) ? overlapping : nested;
  }

  bool ever_launches(ThreadId thread) {
    if (thread_launches_.empty()) {
      thread_launches_.resize(threads_.size());
      for (size_t call = 0; call < launches_.size(); ++call) {
        if (launches_[call]) thread_launches_[report_.calls.site(call).thread.index] = true;
      }
    }
    return thread_launches_[thread.index];
  }

  ThreadId find_lender(ThreadId borrower, int64_t now_ns) {
    std::vector<ThreadId>& lenders = lenders_[report_.threads[borrower].recording.index];
    candidates_.clear();
    for (size_t i = 0; i < lenders.size();) {
      if (i == kSearchDepth) return {};
      ThreadState& lender = threads_[lenders[i].index];
      if (lender.lends_until_ns < now_ns) {
        lender.listed = false;
        lenders[i] = lenders.back();
        lenders.pop_back();
      } else if (lenders[i++] != borrower) {
        candidates_.push_back(lenders[i - 1]);
      }
    }
    if (candidates_.size() > 1) std::erase_if(candidates_, [this](ThreadId id) { return !ever_launches(id); });
    return candidates_.size() == 1 ? candidates_[0] : ThreadId();
  }

  Around find_around(ThreadId id, int64_t now_ns, int64_t until_ns) {
    Position range = innermost(threads_[id.index], now_ns, until_ns);
    const ThreadId lender = !range && is_helper_[id.index] ? find_lender(id, now_ns) : ThreadId();
    if (lender.valid()) range = innermost(threads_[lender.index], now_ns, until_ns);
    if (!range) return {};
    const int64_t end_ns = ranges_.end_ns(*range);
    if (!lender.valid()) return {range, {}, {until_ns, end_ns}};
    range = enclosing_nvtx_range(report_, attribution_, range);
    if (!range) return {};
    return {range, lender, {until_ns, std::min(end_ns, threads_[lender.index].lends_until_ns)}};
  }

  bool is_named_around(Position range, const RangeSite& site) const {
    for (size_t depth = 0; range && depth < kSearchDepth; ++depth, range = attribution_.parent_of_range[*range]) {
      if (ranges_.site(*range).name == site.name && ranges_.site(*range).domain == site.domain) return true;
    }
    return false;
  }

  void open_until(int64_t time_ns) {
    while (opened_ < ranges_.size() && ranges_.start_ns(opened_) <= time_ns) open(opened_++);
  }

  void open(uint32_t range) {
    const RangeSite& site = ranges_.site(range);
    ThreadState& thread = threads_[site.thread.index];
    const int64_t end_ns = ranges_.end_ns(range);
    const Around around = find_around(site.thread, ranges_.start_ns(range), end_ns);
    attribution_.parent_of_range.push_back(around.range);
    borrowed_[range] = around.lender.valid() || (around.range && borrowed_[*around.range]);
    if (around.lender.valid() && site.kind != RangeKind::operation && site.kind != RangeKind::mark) {
      ThreadState& lender = threads_[around.lender.index];
      ++thread.loans;
      if (lender.in_call_until_ns > ranges_.start_ns(range) || is_named_around(around.range, site)) {
        ++thread.shared_ranges;
      } else {
        lender.borrowing_ranges.push_back(range);
      }
    }
    if (site.kind == RangeKind::mark) return;

    std::vector<uint32_t>& stack = site.kind == RangeKind::start_end ? thread.overlapping : thread.nested;
    // A range that ends no later than this one can never be the innermost again, so each on a stack outlasts the next.
    while (!stack.empty() && ranges_.end_ns(stack.back()) <= end_ns) stack.pop_back();
    stack.push_back(range);
    if (site.kind == RangeKind::operation || borrowed_[range]) return;
    thread.lends_until_ns = std::max(thread.lends_until_ns, end_ns);
    if (!thread.listed) lenders_[report_.recording_of(site).index].push_back(site.thread);
    thread.listed = true;
  }

  void place(uint32_t call) {
    const Event<CallSite> event = report_.calls[call];
    const ThreadId id = report_.calls.site(event).thread;
    ThreadState& thread = *calling_(id, [&] { return &threads_[id.index]; });
    thread.in_call_until_ns = std::max(thread.in_call_until_ns, event.end_ns());
    for (const uint32_t range : thread.borrowing_ranges) {
      if (ranges_.end_ns(range) > event.start_ns) ++threads_[ranges_.site(range).thread.index].shared_ranges;
    }
    thread.borrowing_ranges.clear();

    // With a coarse clock, a call of no length can lie on the end of its range.
    const int64_t until_ns = event.start_ns + std::min<int64_t>(event.duration_ns, 1);
    Around& around = thread.last;
    if (thread.ranges_at_last != opened_ || until_ns < around.holds.start_ns || until_ns > around.holds.end_ns) {
      around = find_around(id, event.start_ns, until_ns);
      thread.ranges_at_last = opened_;
    }
    attribution_.range_of_call.push_back(around.range);
    if (!launches_[call]) return;
    if (around.lender.valid()) {
      ++thread.loans;
      threads_[around.lender.index].lent_range = around.range;
      threads_[around.lender.index].borrower = id;
    }
    if (thread.lent_range) {
      if (ranges_.end_ns(*thread.lent_range) > event.start_ns) ++threads_[thread.borrower.index].interruptions;
      thread.lent_range = {};
    }
  }

  const Report& report_;
  const EventTable<RangeSite>& ranges_;
  const std::vector<bool>& launches_;  // by call
  std::vector<bool>& is_helper_;       // by thread
  Attribution& attribution_;
  std::vector<ThreadState> threads_;
  std::vector<std::vector<ThreadId>> lenders_;  // by recording
  std::vector<ThreadId> candidates_;
  std::vector<bool> thread_launches_;  // empty until it is needed
  uint32_t opened_ = 0;
  LastLookup<ThreadId, ThreadState*> calling_;
  std::vector<bool> borrowed_;  // by range: it, or one around it, is under another thread's
};

}  // namespace

void find_open_ranges(const Report& report, Attribution& attribution) {
  std::vector<bool> is_helper(report.threads.size(), true);
  for (int sweeps = 1; !Sweep(report, is_helper, attribution).run(); ++sweeps) {
    if (sweeps + 1 == kMostSweeps) is_helper.assign(is_helper.size(), false);
  }
}

}  // namespace kerf
