// All that the viewer does differently in a browser. It is null on the desktop.
#pragma once

#include <cstddef>
#include <string>

namespace kerf::view {

// A page has at most 4 GB, and its one thread takes several seconds for this many.
constexpr size_t kMostEventsInBrowser = 20'000'000;

// Throws Error if there are more, saying how to narrow the report.
void check_fits_browser(const std::string& name, size_t events);

struct Browser {
  void (*choose_file)(bool as_baseline);  // the page then opens it
  void (*download)(const std::string& name, const std::string& content);
  // No frame is drawn while a file loads, so the page shows this itself.
  void (*show_progress)(const std::string& text, double share);
};
inline const Browser* browser = nullptr;

}  // namespace kerf::view
