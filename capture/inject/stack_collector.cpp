#include "capture/inject/stack_collector.h"

#include <cstdlib>

#include "capture/session/call_values.h"
#include "capture/session/graph_nodes.h"
#include "capture/stacks/native/reader.h"
#include "capture/stacks/operators/collector.h"
#include "capture/stacks/python/interpreter.h"
#include "capture/stacks/python/reader.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

thread_local uint32_t last_correlation = 0;

class Stacks {
 public:
  Stacks(Session& session, StackReader& reader) : session_(session), reader_(reader) {}
  void subscribe();

 private:
  void on_call(const CUpti_CallbackData& call);

  Session& session_;
  StackReader& reader_;
  std::function<void(StackId)> tell_operators_ = start_operators(session_, reader_);
  GraphNodes<StackId> nodes_;
  CallValues calls_;
};

// A driver call inside a runtime call has that call's correlation.
void Stacks::on_call(const CUpti_CallbackData& call) {
  if (!session_.is_tracing()) return;
  if (std::exchange(last_correlation, call.correlationId) == call.correlationId) return;
  const StackId stack = reader_.current();
  calls_.set(call.correlationId, stack);
  if (tell_operators_) tell_operators_(stack);
}

void Stacks::subscribe() {
  // The driver's launch callback is on anyway, so the runtime's would only add to the cost of the most frequent call.
  const auto matters_in_runtime = [](std::string_view name) {
    return call_matters(name) && !name.starts_with("cudaLaunchKernel");
  };
  const auto listener = [this](CUpti_CallbackId, const void* data) {
    on_call(*static_cast<const CUpti_CallbackData*>(data));
  };
  const Cupti& cupti = session_.cupti();
  session_.listen(CUPTI_CB_DOMAIN_DRIVER_API, call_ids(cupti, CUPTI_CB_DOMAIN_DRIVER_API, &call_matters), listener,
                  Session::Sites::entry);
  session_.listen(CUPTI_CB_DOMAIN_RUNTIME_API, call_ids(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, matters_in_runtime),
                  listener, Session::Sites::entry);
  session_.follow_graph_nodes(nodes_, [this] { return reader_.current(); });

  session_.on_call([this](uint32_t correlation, CallSite& site, Part& part) {
    site.stack = reader_.frame_in(part, calls_.of(correlation));
  });
  session_.on_kernel([this](const CUpti_ActivityKernel9&, KernelSite& site, Part& part) {
    if (site.graph_node != 0) site.graph_stack = reader_.frame_in(part, nodes_.of(site.graph_node));
    return true;
  });
  session_.on_flush([this](Part& part, bool) { reader_.flush(part); });
}

}  // namespace

void start_stacks(Session& session) try {
  const std::string& choice = session.settings().stacks;
  if (choice == "none") return;
  const bool python = choice == "python" || (choice == "auto" && runs_python());
  StackReader* reader = python ? make_python_reader(session) : make_native_reader(session);
  (new Stacks(session, *reader))->subscribe();  // never destroyed, like the session
} catch (const Error& error) {
  session.diagnose(Severity::note, "no-stacks", std::string("there are no stacks: ") + error.what());
}

}  // namespace kerf::capture
