#include "capture/counters/replay/replayer.h"

#include "capture/system/host.h"
#include "format/model/kernel_name.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {

const char* Replayer::suspicion(const Launch& launch) {
  if (saw_pinned_writes_) return kPinnedWrites;
  if (context_.request.replay != replay_mode::kAuto) return nullptr;
  if (named_as_communication(launch.key.symbol) || reaches_outside(launch)) {
    return "they may wait for a peer or the host, going by their names or by arguments that point into their memory";
  }
  if (context_.pinned.has_loader())
    return "a thread like a data loader has pinned memory, and a replay would undo its writes";
  return nullptr;
}

bool Replayer::save_memory(CUcontext context) {
  constexpr int64_t kLeastWatchNs = 30 * system::kMillisecondNs;
  const int64_t started_ns = system::now_ns();
  context_.instruments.end_session();
  const size_t pinned = context_.pinned.fingerprint();
  try {
    checkpoint_.emplace(context_.cupti, context);
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + ". --set live and --replay none need no copy of it");
  }
  if (pinned == 0) return true;
  system::sleep_ns(std::max<int64_t>(0, started_ns + kLeastWatchNs - system::now_ns()));
  saw_pinned_writes_ = context_.pinned.fingerprint() != pinned;
  if (saw_pinned_writes_) checkpoint_.reset();
  return !saw_pinned_writes_;
}

int64_t Replayer::count(const Launch& launch, ProfiledKernel& kernel) {
  Instruments& instruments = context_.instruments;
  const int64_t started_ns = system::now_ns();
  for (uint32_t pass = instruments.plan().passes(); pass < instruments.passes(); ++pass) {
    checkpoint_->restore();
    run_again(launch, [&] { instruments.begin(pass, kernel); });
  }
  const int64_t source_ns = system::now_ns() - started_ns;
  if (instruments.plan().passes() > 0) {
    checkpoint_->restore();
    checkpoint_.reset();  // CUPTI needs the room for a copy of its own
    run_again(launch, [&] { instruments.begin_all(kernel); });
  }
  checkpoint_.reset();
  instruments.close();  // another process may be waiting for the counters
  ++replayed_;
  return source_ns;
}

void Replayer::show_progress(const Launch& launch) {
  context_.show_progress(formatted("replaying kernel {} in {} passes: {}", replayed_ + 1, context_.instruments.passes(),
                                   short_name(demangle(launch.key.symbol))));
}

// Memory is now as it was before the launch, so the kernel has to run whatever becomes of the instrument.
void Replayer::run_again(const Launch& launch, const std::function<void()>& begin) {
  try {
    begin();
    relaunch(launch);
  } catch (...) {
    // A launch that CUPTI refuses has not run. One that faulted has spoilt the context, and fails here too.
    context_.instruments.abort();
    relaunch(launch);
    throw;
  }
  context_.instruments.end(true);
}

}  // namespace kerf::capture
