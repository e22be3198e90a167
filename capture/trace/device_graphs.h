// Warns of graphs that may be launched from the GPU, whose nodes CUPTI does not record.
#pragma once

namespace kerf::capture {

class Session;

void start_device_graphs(Session& session);

}  // namespace kerf::capture
