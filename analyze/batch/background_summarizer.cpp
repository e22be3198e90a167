#include "analyze/batch/background_summarizer.h"

#include "support/in_background.h"

namespace kerf {
namespace {

// Ids stay the same from batch to batch. Streams and threads may be named later, which a summary does not depend on.
template <class Row>
void copy_new_rows(const Table<Row>& from, Table<Row>& to) {
  while (to.size() < from.size()) to.add(from[Id<Row>(to.size())]);
}

}  // namespace

bool BackgroundSummarizer::add(const Report& batch) {
  if (!exact_so_far()) return false;
  std::vector<std::string>& texts = batch_.strings.texts;
  texts.insert(texts.end(), batch.strings.texts.begin() + std::ssize(texts), batch.strings.texts.end());
  copy_new_rows(batch.streams, batch_.streams);
  copy_new_rows(batch.threads, batch_.threads);
  const auto copy = [](const auto& from, auto& to) {
    copy_new_rows(from.sites, to.sites);
    to.clear_events();  // keeps the memory, which assigning would fetch anew for every batch
    for (size_t i = 0; i < from.size(); ++i) {
      to.append(from.start_ns(i), from.duration_ns(i), from.correlation(i), from.site_index(i));
    }
  };
  copy(batch.kernels, batch_.kernels);
  copy(batch.copies, batch_.copies);
  copy(batch.memsets, batch_.memsets);
  copy(batch.calls, batch_.calls);
  copy(batch.unrecorded, batch_.unrecorded);
  adding_ = in_background(batch.event_count() >= kBatchEvents, [this] { summarizer_.add(batch_); });
  return true;
}

std::optional<Summary> BackgroundSummarizer::finish(const Report& report) {
  if (!exact_so_far()) return std::nullopt;
  batch_ = Report();
  return summarizer_.finish(report);
}

bool BackgroundSummarizer::exact_so_far() {
  if (adding_.valid()) adding_.get();
  return summarizer_.exact();
}

}  // namespace kerf
