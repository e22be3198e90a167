#include "format/convert/chrome/merged_processes.h"

#include <charconv>
#include <set>

#include "support/error.h"

namespace kerf::convert {

uint32_t MergedProcesses::number_of(std::string_view pid) {
  constexpr size_t kMostProcesses = 10'000;
  if (!pid.starts_with('[')) return 0;
  const std::string_view label = pid.substr(1, pid.find(']') - 1);
  if (const auto known = numbers_.find(label); known != numbers_.end()) return known->second;
  if (numbers_.size() == kMostProcesses) {
    throw Error("it joins more than 10,000 processes, the limit. Give each process's own trace");
  }
  return numbers_.emplace(label, numbers_.size()).first->second;
}

std::vector<uint32_t> MergedProcesses::ranks() const {
  std::vector<uint32_t> stated(numbers_.size());
  std::vector<uint32_t> in_order(numbers_.size());
  std::set<uint32_t> distinct;
  uint32_t position = 0;
  for (const auto& [label, number] : numbers_) {
    in_order[number] = position++;
    const size_t digits = std::min(label.find_first_of("0123456789"), label.size());
    if (std::from_chars(label.data() + digits, label.data() + label.size(), stated[number]).ec == std::errc()) {
      distinct.insert(stated[number]);
    }
  }
  return distinct.size() == numbers_.size() ? stated : in_order;
}

}  // namespace kerf::convert
