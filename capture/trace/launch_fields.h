// Corrects two fields that CUPTI's kernel records get wrong, from what the launch calls show. Local memory per thread
// is always 0 there, and after a cooperative launch, plain ones through cuLaunchKernelEx are called cooperative too.
#pragma once

namespace kerf::capture {

class Session;

void start_launch_fields(Session& session);

}  // namespace kerf::capture
