// A page is one file with a Page in it, and one line in page_list.cpp. Each open report has its own instances.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "viewer/core/baseline.h"
#include "viewer/core/selection.h"
#include "viewer/widgets/controls.h"

namespace kerf::view {

struct PageContext {
  std::shared_ptr<const Contents> contents;
  Selection& selection;
  const Compared* compared = nullptr;  // with a baseline
  bool choose_baseline = false;        // set to have the user asked for one

  const Report& report() const { return *contents->report; }
  const Analysis& analysis() const { return contents->insights->analysis; }
  // Changes whenever the report or the comparison does.
  uint64_t version() const { return compared != nullptr ? compared->version() : contents->version; }
};

class Page {
 public:
  virtual ~Page() = default;
  // Fills the room left in the window.
  virtual void draw(PageContext& context) = 0;
};

struct PageEntry {
  std::string_view id;  // for --page and Selection::page
  std::string_view title;
  bool needs_analysis;  // else it is also drawn while Contents::insights is null
  std::unique_ptr<Page> (*make)();
};

std::span<const PageEntry> all_pages();

// The value of a Background, or null while the window should wait for it.
template <class Task, class Key, class Compute>
const auto* await(Task& task, const Key& key, Compute compute) {
  const auto* value = task.get(key, std::move(compute));
  if (value == nullptr) surface().waiting = true;
  return value;
}

}  // namespace kerf::view
