#include "capture/trace/paused_calls.h"

#include <utility>

#include "capture/session/session.h"

namespace kerf::capture {
namespace {

// Minutes of calls at the highest rate, while a record comes within seconds; and far less than half of all numbers.
constexpr int32_t kRememberedCalls = 1 << 28;
constexpr size_t kRememberedPauses = size_t{1} << 16;

int32_t distance(uint32_t from, uint32_t to) { return static_cast<int32_t>(to - from); }

}  // namespace

void PausedCalls::note(uint32_t correlation, bool paused) {
  const std::lock_guard lock(mutex_);
  while (!spans_.empty() &&
         (spans_.size() > kRememberedPauses || distance(spans_.front().last, correlation) > kRememberedCalls)) {
    spans_.pop_front();
  }
  // A driver call inside a runtime call has that call's correlation, and goes with it.
  if (std::exchange(latest_, correlation) == correlation) return;
  const bool goes_on = std::exchange(in_pause_, paused) && !spans_.empty();
  if (!paused) return;
  if (!goes_on) spans_.push_back({correlation, correlation});
  Span& span = spans_.back();
  // Threads may tell of their calls out of order.
  if (distance(span.last, correlation) > 0) span.last = correlation;
  if (distance(span.first, correlation) < 0) span.first = correlation;
  if (distance(span.first, span.last) > kRememberedCalls) span.first = span.last - kRememberedCalls;
}

bool PausedCalls::contains(uint32_t correlation) const {
  const std::lock_guard lock(mutex_);
  for (auto span = spans_.rbegin(); span != spans_.rend() && distance(span->last, correlation) <= 0; ++span) {
    if (distance(span->first, correlation) >= 0) return true;
  }
  return false;
}

void start_paused_calls(Session& session) {
  if (!session.activities().records_between_windows()) return;
  auto* calls = new PausedCalls;  // never destroyed, like the session
  const auto note = [calls, &session](CUpti_CallbackId, const void* data) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (call.callbackSite != CUPTI_API_ENTER || !session.process().schedule().was_ever_shut()) return;
    calls->note(call.correlationId, !session.is_tracing());
  };
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    session.listen(domain, call_ids(session.cupti(), domain, &call_matters), note);
  }
  session.hide_records([calls](uint32_t correlation) { return calls->contains(correlation); });
}

}  // namespace kerf::capture
