#include "format/convert/chrome/category.h"

#include <utility>

#include "format/convert/import/vocabulary.h"

namespace kerf::convert {
namespace {

// Today's names, and those of 2021 and 2022.
constexpr std::pair<std::string_view, Category> kCategories[] = {
    {"cpu_op", Category::operation},   {"cuda_runtime", Category::call},     {"kernel", Category::kernel},
    {"cuda_driver", Category::call},   {"gpu_memcpy", Category::copy},       {"user_annotation", Category::annotation},
    {"gpu_memset", Category::memset},  {"cuda_sync", Category::sync},        {"Trace", Category::window},
    {"Operator", Category::operation}, {"Runtime", Category::call},          {"Kernel", Category::kernel},
    {"Memcpy", Category::copy},        {"Memset", Category::memset},         {"operator", Category::operation},
    {"runtime", Category::call},       {"memcpy", Category::copy},           {"memset", Category::memset},
    {"overhead", Category::overhead},  {"unrecorded", Category::unrecorded},
};

}  // namespace

Category category_of_kernel(std::string_view name) {
  if (name == "FillBuffer" || name.starts_with("Memset (")) return Category::memset;
  const bool copy = name.starts_with("Memcpy ") || name.starts_with("Copy");
  return copy && parse_copy_name(name).direction != Direction::unknown ? Category::copy : Category::kernel;
}

Category category_of(const TraceEvent& event) {
  for (const auto& [name, category] : kCategories) {
    if (event.category == name) return category;
  }
  // The autograd profiler that came before Kineto gave no categories.
  return event.category.empty() && event.pid == "CPU functions" ? Category::operation : Category::other;
}

}  // namespace kerf::convert
