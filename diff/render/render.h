#pragma once

#include <optional>
#include <string>

#include "diff/account/gate.h"
#include "diff/comparison.h"
#include "support/document/document.h"

namespace kerf {

struct RenderOptions {
  size_t top = 15;           // rows of each table for people; 0 for all. JSON always has all
  bool all_metrics = false;  // side by side, for each kernel that has counters
};

// For render_text(), render_markdown() and render_html().
Document comparison_document(const Comparison& comparison, const std::optional<Gate>& gate,
                             const RenderOptions& options);

// In under 4 KB of "text", "markdown" or "json".
std::string comparison_brief(const Comparison& comparison, const std::optional<Gate>& gate, std::string_view format);

std::string comparison_json(const Comparison& comparison, const std::optional<Gate>& gate,
                            const RenderOptions& options);

}  // namespace kerf
