// A report for Python: loaded at once, and analysed when that is first needed. Safe from any thread.
#pragma once

#include <mutex>

#include "analyze/batch/batch.h"

namespace kerf::python {

class OpenedReport {
 public:
  // Files, or folders that hold the ranks of one job. Throws Error.
  OpenedReport(const std::vector<std::string>& paths, const Filter& filter);

  const ScopedReport& scoped() const { return scoped_; }
  const Batch& batch();  // of this one report
  std::vector<Prediction> predict(const std::vector<std::string>& scenarios);

 private:
  Batch batch_;
  ScopedReport scoped_;
  Attribution attribution_;
  std::mutex mutex_;
  bool analysed_ = false;
};

}  // namespace kerf::python
