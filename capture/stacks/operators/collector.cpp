#include "capture/stacks/operators/collector.h"

#include "capture/stacks/operators/schedule.h"
#include "capture/stacks/operators/torch.h"
#include "capture/system/host.h"
#include "format/model/operator_name.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

// In a process's life. A thread can run operators without end and make no CUDA call.
constexpr uint64_t kMostOperators = 2'000'000;

struct Operator {
  std::string name;
  OperatorInputs inputs;
  uint32_t correlation = 0;  // as RangeSite has it
  uint32_t thread = 0;
  StackId stack = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

// Never destroyed, like the session.
class Operators {
 public:
  Operators(Session& session, StackReader& stacks) : session_(session), stacks_(stacks) {}

  void on_call(StackId stack);
  void publish(Part& part, bool last);

 private:
  static void begins(const TorchRecord& record);
  static void ends(const TorchRecord& record);
  void open(const TorchRecord& record, std::vector<std::vector<int64_t>>* sizes) noexcept;

  Session& session_;
  StackReader& stacks_;
  Torch torch_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> sizes_threw_ = false;
  std::atomic<uint64_t> count_ = 0;

  std::mutex mutex_;
  OperatorSchedule schedule_;
  bool observing_ = false;
  std::unordered_map<const TorchRecord*, Operator> open_;
  std::vector<Operator> closed_;
};

Operators* the_operators = nullptr;  // observers carry no pointer
thread_local bool reading_sizes = false;
thread_local const TorchRecord* evaluation = nullptr;  // of an autograd node that has yet to begin

// A forked child, such as a data loader's, inherits the observer, and perhaps a lock that is held.
void Operators::begins(const TorchRecord& record) {
  Operators& self = *the_operators;
  if (Process::get() == nullptr || !self.session_.is_tracing() || self.failed_ || self.count_ > kMostOperators) return;
  if (std::exchange(reading_sizes, true)) self.sizes_threw_ = true;  // the last reading never returned
  using Sizes = std::vector<std::vector<int64_t>>;
  alignas(Sizes) char memory[sizeof(Sizes)];
  Sizes* sizes = self.sizes_threw_ ? nullptr : ::new (memory) Sizes(self.torch_.sizes(record));
  reading_sizes = false;
  self.open(record, sizes);
}

// Destroys `sizes`.
[[gnu::noinline]] void Operators::open(const TorchRecord& record, std::vector<std::vector<int64_t>>* sizes) noexcept {
  try {
    const int64_t sequence = Torch::sequence_number(record);
    Operator opened = {torch_.name(record), sizes != nullptr ? torch_.inputs(record, *sizes) : OperatorInputs(),
                       sequence < 0 ? 0 : static_cast<uint32_t>(sequence + 1), system::thread_id(),
                       sequence < 0 ? 0 : stacks_.current()};
    ++count_;
    const std::lock_guard lock(mutex_);
    // The engine's range also holds the sums of the node's gradients. It gets the node's number, as in PyTorch's
    // traces.
    if (const auto around = open_.find(evaluation);
        around != open_.end() && around->second.name.ends_with(opened.name)) {
      around->second.correlation = opened.correlation;
      evaluation = nullptr;
    }
    if (opened.name.starts_with(kBackwardPrefix)) evaluation = &record;
    (open_[&record] = std::move(opened)).start_ns = system::now_ns();
  } catch (const std::exception& error) {
    if (!failed_.exchange(true)) session_.diagnose(Severity::warning, "no-operators", error.what());
  }
  if (sizes != nullptr) std::destroy_at(sizes);
}

void Operators::ends(const TorchRecord& record) try {
  if (Process::get() == nullptr) return;
  Operators& self = *the_operators;
  const std::lock_guard lock(self.mutex_);
  if (auto entry = self.open_.extract(&record))
    self.closed_.emplace_back(std::move(entry.mapped())).end_ns = system::now_ns();
} catch (const std::exception&) {
  the_operators->failed_ = true;
}

void Operators::on_call(StackId stack) {
  const std::lock_guard lock(mutex_);
  const bool wanted = schedule_.after(stack) && !failed_;
  if (wanted != std::exchange(observing_, wanted)) wanted ? torch_.start(&begins, &ends) : torch_.stop();
}

void Operators::publish(Part& part, bool last) {
  std::unique_lock lock(mutex_);
  const std::vector<Operator> closed = std::exchange(closed_, {});
  if (last) schedule_ = {};  // for the next block
  lock.unlock();
  ReportBuilder& builder = part.builder();
  for (const Operator& one : closed) {
    const RangeSite site = {.name = builder.string(one.name),
                            .thread = part.thread(one.thread),
                            .kind = RangeKind::operation,
                            .shapes = builder.string(one.inputs.shapes),
                            .types = builder.string(one.inputs.types),
                            .values = builder.string(one.inputs.values),
                            .stack = stacks_.frame_in(part, one.stack)};
    builder.add(builder.site(site), one.start_ns, one.end_ns - one.start_ns, one.correlation);
  }
  if (last && sizes_threw_) {
    part.diagnose(Severity::note, "no-shapes",
                  "PyTorch could not give a tensor's sizes, as for a nested or symbolic one, and may have printed a "
                  "warning. Operators after that have no shapes");
  }
  if (last && count_.exchange(0) == 0)
    part.diagnose(Severity::note, "no-operators", "there are no operators: no loop in this process ran any");
}

}  // namespace

std::function<void(StackId)> start_operators(Session& session, StackReader& stacks) try {
  if (!session.settings().operators) return {};
  the_operators = new Operators(session, stacks);
  session.on_flush([](Part& part, bool last) { the_operators->publish(part, last); });
  return [](StackId stack) { the_operators->on_call(stack); };
} catch (const Error& error) {
  session.diagnose(Severity::note, "no-operators", std::string("there are no operators: ") + error.what());
  return {};
}

}  // namespace kerf::capture
