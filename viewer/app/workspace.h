// The open reports, which of them is shown, and which is the baseline.
#pragma once

#include <memory>
#include <vector>

#include "viewer/core/background.h"
#include "viewer/core/open_file.h"
#include "viewer/core/settings.h"
#include "viewer/pages/shared/page.h"

namespace kerf::view {

struct Document {
  Document(const std::filesystem::path& path, const Filter& filter) : file(path, filter) {}

  OpenFile file;
  std::vector<std::unique_ptr<Page>> pages;  // beside all_pages()
  Background<std::pair<uint64_t, uint64_t>, Compared> comparison;
  bool remembered = false;  // among the recent files
};

class Workspace {
 public:
  Workspace(Settings initial, Filter filter) : settings(std::move(initial)), filter_(std::move(filter)) {}

  // A file that is open already is not opened again. The first shows it.
  Document& open(const std::filesystem::path& path);
  void open_baseline(const std::filesystem::path& path) { baseline = &add(path); }
  void close(Document& document);
  // Returns whether any file has news.
  bool poll(double now_s);

  const std::vector<std::unique_ptr<Document>>& documents() const { return documents_; }
  // Its file's name, with the folder where another has the same.
  std::string label_of(const Document& document) const;
  bool loading() const;
  bool watching() const;
  // Null without a baseline, for the baseline itself, and until both are analysed and compared.
  const Compared* compared(Document& document);

  Settings settings;
  Selection selection;
  Document* current = nullptr;
  Document* baseline = nullptr;

 private:
  Document& add(const std::filesystem::path& path);

  Filter filter_;
  std::vector<std::unique_ptr<Document>> documents_;
  std::vector<std::unique_ptr<Document>> closing_;  // kept until their loaders stop, so that closing never blocks
};

}  // namespace kerf::view
