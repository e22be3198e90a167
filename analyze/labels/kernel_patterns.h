// Classes kernels by the patterns of kernels.toml, after any that the user adds. docs/kernel-labels.md has the format.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/labels/kernel_class.h"
#include "analyze/pattern/pattern.h"
#include "format/model/report.h"

namespace kerf {

class KernelPatterns {
 public:
  // The built-in ones, after those of a file unless `path` is empty. Throws Error, naming the file and the line.
  static std::shared_ptr<const KernelPatterns> load(const std::string& path);
  // Likewise from text. `origin` names it in errors.
  KernelPatterns(std::string_view users_text, std::string_view origin);
  ~KernelPatterns();

  // Takes a short_name(), and time linear in its length.
  KernelClass classify(std::string_view name) const;

 private:
  struct Entries;
  std::unique_ptr<const Entries> entries_;
};

// By KernelSite: whether its short name matches or, where no name does, its label. `patterns` is as for load().
std::vector<bool> match_kernels(const Report& report, const Pattern& pattern, const std::string& patterns);

}  // namespace kerf
