// Records synchronization from callbacks on the few calls that wait or record an event: what waited, on which stream or
// event, for how long, and which record of that event it waited for. Polls, such as cuEventQuery, are not waits.
#pragma once

namespace kerf::capture {

class Session;

void start_waits(Session& session);

}  // namespace kerf::capture
