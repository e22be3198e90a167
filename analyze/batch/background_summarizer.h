// A Summarizer that works on each batch of a ReportBuilder's drain while the next one is read.
#pragma once

#include <future>
#include <optional>
#include <utility>

#include "analyze/summary/summary.h"

namespace kerf {

class BackgroundSummarizer {
 public:
  // Several chunks' worth, which evens out the two threads' shares of the work.
  static constexpr size_t kBatchEvents = size_t{1} << 18;

  explicit BackgroundSummarizer(StreamingUnion busy) : summarizer_(std::move(busy)) {}
  BackgroundSummarizer(const BackgroundSummarizer&) = delete;
  BackgroundSummarizer& operator=(const BackgroundSummarizer&) = delete;

  // False, and then nothing from finish(), once an earlier batch came too late for a bounded `busy` to stay exact.
  [[nodiscard]] bool add(const Report& batch);
  // `report` is what ReportBuilder::finish() returned.
  std::optional<Summary> finish(const Report& report);

 private:
  bool exact_so_far();

  Summarizer summarizer_;
  Report batch_;  // a copy of the events and what they refer to, since the builder goes on changing its own
  std::future<void> adding_;
};

}  // namespace kerf
