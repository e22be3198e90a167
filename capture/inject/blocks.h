// Capture without a launcher, for kerf.capture() and kerf.compare() in Python.
//
// The first block attaches CUPTI, and it stays attached: detaching it crashes programs that use graphs. Between blocks,
// tracing is off and the recorder writes nowhere.
#pragma once

#include <string>
#include <string_view>

#include "capture/session/session.h"

namespace kerf::capture {

// Throws Error. One thread at a time.
//
//   begin SETTINGS   as `kerf-capture --prepare-block` prints them
//   end
//   push NAME, pop   a range; both first wait for the GPUs
//   flush-cache      overwrites the L2 caches
void run_block_command(std::string_view command, const std::string& argument, void (*add_collectors)(Session&));

}  // namespace kerf::capture
