// Fits a result into 4 KB, for a pull request or a coding agent, by giving it fewer rows and shorter texts.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kerf {

struct Brevity {
  size_t rows = 0;   // the most in a list
  size_t width = 0;  // of a name; a sentence may have five times as much

  template <class T>
  std::span<const T> first(const std::vector<T>& all) const {
    return std::span(all).first(std::min(all.size(), rows));
  }
  std::string name(std::string_view whole) const;
  std::string text(std::string_view whole) const;
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  Pairs pairs(const Pairs& all) const;
};

// The fullest result of `render` that fits.
std::string fit_brief(const std::function<std::string(const Brevity&)>& render);

// Throws Error for options that --brief does not go with.
void refuse_unless_brief_fits(std::string_view format, std::string_view table);

}  // namespace kerf
