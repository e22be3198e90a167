// What counters and source-level data say about a kernel, for people and as JSON (docs/sections.md).
#pragma once

#include <string>

#include "analyze/kernel/kernel_details.h"
#include "support/document/document.h"
#include "support/text/json_writer.h"

namespace kerf {

struct Analysis;

// The body under a kernel's heading: a few lines, or with `everything` its sections, source and raw metrics too.
void add_kernel_details(Document& document, const KernelDetails& details, bool everything);

// Adds keys to the kernel's open object.
void write_kernel_details(JsonWriter& json, const KernelDetails& details);

// For Document::figure(): the profiled kernels with the most time, on one roofline. Empty if none did arithmetic.
std::string roofline_chart(const Analysis& analysis);

}  // namespace kerf
