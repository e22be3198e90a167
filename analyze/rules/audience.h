// Fits advice about a kernel to who can act on it: its author, or only its caller.
#pragma once

#include <string>

#include "analyze/rules/finding.h"

namespace kerf {

struct KernelAuthor {
  std::string library;  // empty for the user's own kernel
  bool triton = false;
};

// Rewrites the finding's remedy, and may make it a note. Returns false if its reader could do nothing about it.
bool address_finding(const KernelAuthor& author, Finding& finding);

}  // namespace kerf
