// What only a Linux machine with CUDA can do. Each returns the exit status, or throws Error.
#pragma once

#include "capture/launcher/options.h"

namespace kerf::capture {

int capture_locally(const Options& options);
int prepare_block(const Options& options);
int attach(const Options& options);
int list_metrics(const Options& options);
int run_doctor(const Options& options);

}  // namespace kerf::capture
