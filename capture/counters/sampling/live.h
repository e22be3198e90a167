// --set live: short bursts of samples, fine enough to tell kernels apart. BurstSchedule says when.
#pragma once

namespace kerf::capture {

class Session;

void start_live(Session& session);

}  // namespace kerf::capture
