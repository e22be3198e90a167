#include "viewer/pages/shared/page.h"

namespace kerf::view {

std::unique_ptr<Page> make_summary_page(), make_timeline_page(), make_details_page(), make_source_page(),
    make_compare_page(), make_flame_page(), make_info_page(), make_ranks_page();

std::span<const PageEntry> all_pages() {
  static constexpr PageEntry kPages[] = {
      {"summary", "Summary", true, make_summary_page}, {"timeline", "Timeline", false, make_timeline_page},
      {"details", "Details", true, make_details_page}, {"source", "Source", true, make_source_page},
      {"compare", "Compare", true, make_compare_page}, {"flame", "Flame graph", true, make_flame_page},
      {"info", "Info", false, make_info_page},         {"ranks", "Ranks", true, make_ranks_page},
  };
  return kPages;
}

}  // namespace kerf::view
