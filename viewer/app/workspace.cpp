#include "viewer/app/workspace.h"

#include <algorithm>

#include "support/text/utf8.h"
#include "viewer/core/browser.h"

namespace kerf::view {

Document& Workspace::add(const std::filesystem::path& path) {
  for (const auto& document : documents_) {
    std::error_code missing;
    if (document->file.path() == path || std::filesystem::equivalent(document->file.path(), path, missing))
      return *document;
  }
  Document& added = *documents_.emplace_back(std::make_unique<Document>(path, filter_));
  for (const PageEntry& entry : all_pages()) added.pages.push_back(entry.make());
  if (current == nullptr) current = &added;
  return added;
}

Document& Workspace::open(const std::filesystem::path& path) { return *(current = &add(path)); }

void Workspace::close(Document& document) {
  auto place =
      std::find_if(documents_.begin(), documents_.end(), [&](const auto& open) { return open.get() == &document; });
  document.file.cancel();
  closing_.push_back(std::move(*place));
  place = documents_.erase(place);
  if (baseline == &document) baseline = nullptr;
  if (current != &document) return;
  current = documents_.empty() ? nullptr : (place == documents_.end() ? documents_.back() : *place).get();
}

bool Workspace::poll(double now_s) {
  std::erase_if(closing_, [&](const auto& document) {
    if (document->file.activity()) document->file.poll(now_s);
    return !document->file.activity();
  });
  bool news = false;
  for (const auto& document : documents_) {
    news |= document->file.poll(now_s);
    if (document->remembered || !document->file.contents()) continue;
    document->remembered = true;
    if (browser == nullptr) settings.remember(document->file.path());
  }
  return news;
}

std::string Workspace::label_of(const Document& document) const {
  const bool ambiguous = std::any_of(documents_.begin(), documents_.end(), [&](const auto& other) {
    return other.get() != &document && other->file.name() == document.file.name();
  });
  return ambiguous ? from_path(document.file.path().parent_path().filename() / document.file.path().filename())
                   : document.file.name();
}

bool Workspace::loading() const {
  return !closing_.empty() || std::any_of(documents_.begin(), documents_.end(),
                                          [](const auto& open) { return open->file.activity().has_value(); });
}

bool Workspace::watching() const {
  return std::any_of(documents_.begin(), documents_.end(), [](const auto& open) { return open->file.watching(); });
}

const Compared* Workspace::compared(Document& document) {
  if (baseline == nullptr || baseline == &document) return nullptr;
  const std::shared_ptr<const Contents> base = baseline->file.contents();
  const std::shared_ptr<const Contents> next = document.file.contents();
  if (!base || !next || !base->insights || !next->insights) return nullptr;
  return await(document.comparison, std::pair(base->version, next->version),
               [base, next] { return Compared(base, *next); });
}

}  // namespace kerf::view
