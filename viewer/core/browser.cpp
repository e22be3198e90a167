#include "viewer/core/browser.h"

#include "support/error.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::view {

void check_fits_browser(const std::string& name, size_t events) {
  if (events <= kMostEventsInBrowser) return;
  throw Error(
      formatted("{} has {} events, and a browser takes {}. Narrow it, as with kerf-view --html part.html --from 10s "
                "--to 20s or --rank 0, or open it in the desktop viewer",
                name, format_count(events), format_count(kMostEventsInBrowser)));
}

}  // namespace kerf::view
