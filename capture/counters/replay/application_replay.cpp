// --replay application: the launcher runs the program once to see which kernels finish by themselves, and then once a
// pass. Subjects wait in the scratch folder in between. The passes go backwards, so that the last run, whose trace is
// kept, has a hardware pass and not one that slows kernels down.

#include <filesystem>
#include <map>

#include "capture/counters/replay/strategy.h"
#include "capture/identity.h"
#include "capture/system/file.h"
#include "capture/system/host.h"
#include "capture/system/linux/threads.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// What this context is called in every run: its rank and program, and its turn among those that share both.
std::string claim_name(const CounterRequest& request, uint32_t device) {
  const std::vector<std::string> command = system::command_line();
  const std::string kin = formatted("{}-{}-{:x}", *begin_recording({}, Recording::Role::program).rank, device,
                                    std::hash<std::string>()(command.empty() ? "" : command.front()));
  for (int turn = 0;; ++turn) {
    const std::string claim = formatted("{}/run{}-{}-{}", request.folder, request.run, kin, turn);
    if (system::File::create_new(claim)) return formatted("{}-{}", kin, turn);
    if (!std::filesystem::exists(claim)) throw Error("cannot write to " + request.folder);
  }
}

class ApplicationReplay final : public Strategy {
 public:
  explicit ApplicationReplay(const Workplace& workplace)
      : at_(workplace), name_(claim_name(workplace.request, workplace.instruments.device())) {
    if (!first_run()) return;
    at_.instruments.check_access();
    if (system::append_to(at_.request.runs_path(), 0, formatted("{}\n", at_.instruments.passes())) != 0) {
      throw Error("cannot write to " + at_.request.runs_path());
    }
  }

  bool wants(const Launch& launch, const Selection::Choice& choice) override {
    if (!choice.chosen) return false;
    const LaunchKey& key = launch.key;
    const size_t shape =
        std::hash<std::string>()(formatted("{} {} {} {} {} {} {} {}", key.symbol, key.grid.x, key.grid.y, key.grid.z,
                                           key.block.x, key.block.y, key.block.z, key.shared_bytes));
    path_ = formatted("{}/{}-{:x}-{}", at_.request.folder, name_, shape, occurrences_[shape]++);
    subject_ = {key.symbol};
    if (!first_run()) load();
    subject_.correlation = launch.correlation;
    at_.ledger.watch(launch.correlation, false);
    if (first_run() || (subject_.missing.empty() && pass() < at_.instruments.passes())) return true;
    put_away();
    return false;
  }

  void passed_over(const Launch&, const std::string& reason) override {
    subject_.missing = reason;
    put_away();
  }

  bool before(const Launch& launch) override {
    at_.ledger.watch(launch.correlation, true);
    if (!first_run()) at_.instruments.begin(pass(), subject_);
    return true;
  }

  void after(const Launch&, const Outcome& outcome) override {
    at_.instruments.end(outcome.launched);
    if (first_run()) subject_.duration_ns = outcome.duration_ns;
    subject_.missing = unfit_reason(outcome, at_.request);
    if (outcome.finished) {
      at_.instruments.collect();
    } else {
      at_.instruments.discard(subject_);
    }
    if (outcome.launched) put_away();
  }

  void finish(const std::string&) override {}

 private:
  bool first_run() const { return at_.request.run == 0; }
  uint32_t pass() const { return static_cast<uint32_t>(at_.request.last_run - at_.request.run); }

  void load() {
    std::optional<Subject> loaded = unpack_subject(system::read_small_file(path_).value_or(""));
    if (loaded) {
      subject_ = std::move(*loaded);
    } else {
      subject_.missing = kUnsteady;
    }
  }

  void put_away() {
    if (!first_run() && pass() == 0) {
      const bool whole = subject_.passes == at_.instruments.plan().passes();
      return at_.deliver(std::move(subject_), Collection::application_replay, whole ? "" : kUnsteady);
    }
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
    const system::File file = system::File::create_new(path_);
    if (!file || file.write(pack_subject(subject_)) != 0) throw Error("cannot write to " + at_.request.folder);
  }

  static constexpr const char* kUnsteady =
      "it was not counted in every run: make the program launch the same kernels each time, or use --replay kernel";

  Workplace at_;
  std::string name_;
  std::map<size_t, uint32_t> occurrences_;
  std::string path_;
  Subject subject_;
};

}  // namespace

std::unique_ptr<Strategy> make_application_replay(const Workplace& workplace) {
  return std::make_unique<ApplicationReplay>(workplace);
}

}  // namespace kerf::capture
