// Rules about single kernels (docs/rules.md).
#pragma once

#include <string_view>
#include <vector>

#include <span>
#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/finding.h"
#include "analyze/summary/kernel_summary.h"

namespace kerf {

// At most one for each rule, without the kernel's name. Their savings add up to no more than the kernel's time.
std::vector<Finding> kernel_findings(const KernelDetails& details, int64_t all_kernels_ns);

// For all but communication kernels, whose time is spent waiting for peers.
std::vector<Finding> kernel_findings(const KernelTable& kernels, std::span<const KernelDetails> details);

std::vector<std::string_view> kernel_rule_ids();

// False when the rule's silence about this kernel would mean nothing, because the report lacks what it reads
// for most of its time.
bool can_judge(std::string_view rule, const KernelDetails& details);

}  // namespace kerf
