// Makes a process's Graph, in one pass over the calls of each stretch. Each call's work follows it at once, so every
// edge leads to a later task.
//
// What the report does not say is read from the times:
// - A wait is for the work that had ended when it returned: on the stream or event that it names, or else on all.
// - Queued work that starts late, just as work on another stream ends, waited for that.
// - A thread that was silent until just after another thread's call was handed over to, as autograd's thread is.
// - A thread that goes on just after the GPU has drained waited for that, by polling or in a callback.
#pragma once

#include "analyze/model/graph.h"
#include "analyze/model/stretches.h"

namespace kerf {

Graph build_graph(const Report& report, const Attribution& attribution, const RangeTable& ranges, RecordingId process,
                  const std::vector<StretchPlan>& plans);

}  // namespace kerf
