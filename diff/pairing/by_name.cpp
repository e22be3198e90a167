#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "diff/pairing/name_forms.h"
#include "diff/pairing/pairing.h"
#include "format/model/kernel_name.h"
#include "support/error.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

std::vector<uint32_t> kernels_called(const LaunchPlan& side, std::string_view name) {
  for (const auto text : {&LaunchPlan::Kernel::name, &LaunchPlan::Kernel::label}) {
    std::vector<uint32_t> whole;
    std::vector<uint32_t> partial;
    for (uint32_t i = 0; i < side.kernels.size() && !name.empty(); ++i) {
      const std::string& own = side.kernels[i].*text;
      if (own == name || own == short_name(name)) whole.push_back(i);
      if (own.find(name) != std::string::npos) partial.push_back(i);
    }
    if (!whole.empty()) return whole;
    if (!partial.empty()) return partial;
  }
  return {};
}

std::string why_not_one(const LaunchPlan& side, const char* side_name, std::string_view name) {
  const std::vector<uint32_t> found = kernels_called(side, name);
  if (found.empty()) return formatted("no {} kernel is called '{}'. kerf-analyze lists the names", side_name, name);
  const auto shown = [&](size_t i) { return elide(printable(side.kernels[found[i]].name), 80); };
  return formatted("'{}' is part of {} {} kernels' names or labels, such as '{}' and '{}'. Give more of the name", name,
                   found.size(), side_name, shown(0), shown(1));
}

KernelPair read_override(const LaunchPlan& base, const LaunchPlan& next, std::string_view text) {
  std::string problem = "it needs the form OLD=NEW";
  // A name may hold '=' too, so each one is tried.
  for (size_t cut = text.find('='); cut != std::string_view::npos; cut = text.find('=', cut + 1)) {
    const std::vector<uint32_t> olds = kernels_called(base, text.substr(0, cut));
    const std::vector<uint32_t> news = kernels_called(next, text.substr(cut + 1));
    if (olds.size() == 1 && news.size() == 1) return {olds[0], news[0], Pairing::user};
    problem = olds.size() != 1 ? why_not_one(base, "base", text.substr(0, cut))
                               : why_not_one(next, "new", text.substr(cut + 1));
  }
  throw Error(formatted("--pair {}: {}", text, problem));
}

// What a kernel is paired by. None where that way does not apply to it.
using Form = std::optional<std::string>;

Form variant_by_code(const LaunchPlan::Kernel& one) {
  if (!one.later_variant) return std::nullopt;
  return formatted("{} {}", one.later_variant->first, one.later_variant->second);
}

Form variant_by_shape(const LaunchPlan::Kernel& one) {
  if (!one.later_variant) return std::nullopt;
  return formatted("{} {} {}", one.later_variant->first, one.grid.count(), one.block.count());
}

class NameMatcher {
 public:
  NameMatcher(const LaunchPlan& base, const LaunchPlan& next)
      : base_(base), next_(next), base_taken_(base.kernels.size()), next_taken_(next.kernels.size()) {}

  bool add(KernelPair pair) {
    if (pair.how == Pairing::suffix && base_.kernels[pair.base].name == next_.kernels[pair.next].name)
      pair.how = Pairing::name;
    if (base_taken_[pair.base] || next_taken_[pair.next]) return false;
    base_taken_[pair.base] = next_taken_[pair.next] = true;
    pairs_.push_back(pair);
    return true;
  }

  // Pairs the kernels that are alone, among those still free on their side, in having a form. A loose form is shared
  // by unrelated kernels, as PyTorch's elementwise ones are: where others have it too, the counts must agree as well.
  template <class FormOf>
  void match(const FormOf& form_of, Pairing how, bool loose) {
    if (pairs_.size() == std::min(base_.kernels.size(), next_.kernels.size())) return;
    struct Holders {
      uint32_t free[2] = {};
      uint32_t kernel[2] = {};
      bool taken = false;
    };
    std::unordered_map<std::string, size_t> index;
    std::vector<Holders> forms;
    for (const int side : {0, 1}) {
      const std::vector<LaunchPlan::Kernel>& kernels = (side == 0 ? base_ : next_).kernels;
      for (uint32_t i = 0; i < kernels.size(); ++i) {
        const bool taken = (side == 0 ? base_taken_ : next_taken_)[i];
        if (taken && !loose) continue;
        Form form = form_of(kernels[i]);
        if (!form) continue;
        const size_t position = index.try_emplace(std::move(*form), forms.size()).first->second;
        Holders& holders = position < forms.size() ? forms[position] : forms.emplace_back();
        holders.taken = holders.taken || taken;
        if (taken) continue;
        ++holders.free[side];
        holders.kernel[side] = i;
      }
    }
    for (const Holders& holders : forms) {
      if (holders.free[0] != 1 || holders.free[1] != 1) continue;
      const auto [old_kernel, new_kernel] = holders.kernel;
      if (holders.taken && !same_count(base_.kernels[old_kernel].launches, next_.kernels[new_kernel].launches))
        continue;
      add({old_kernel, new_kernel, how});
    }
  }

  std::vector<KernelPair> finish() {
    for (uint32_t i = 0; i < base_taken_.size(); ++i) {
      if (!base_taken_[i]) pairs_.push_back({.base = i});
    }
    for (uint32_t i = 0; i < next_taken_.size(); ++i) {
      if (!next_taken_[i]) pairs_.push_back({.next = i});
    }
    return std::move(pairs_);
  }

 private:
  const LaunchPlan& base_;
  const LaunchPlan& next_;
  std::vector<bool> base_taken_;
  std::vector<bool> next_taken_;
  std::vector<KernelPair> pairs_;
};

}  // namespace

bool same_count(double a, double b) { return std::abs(a - b) <= 0.01 * std::max(a, b); }

uint32_t find_kernel(const LaunchPlan& plan, std::string_view name) {
  const std::vector<uint32_t> found = kernels_called(plan, name);
  if (found.size() != 1) throw Error(why_not_one(plan, "recorded", name));
  return found[0];
}

std::vector<KernelPair> pair_by_name(const LaunchPlan& base, const LaunchPlan& next,
                                     const std::vector<std::string>& overrides) {
  NameMatcher matcher(base, next);
  for (const std::string& text : overrides) {
    if (!matcher.add(read_override(base, next, text))) {
      throw Error(formatted("--pair {}: an earlier --pair names one of these kernels, and each has one partner", text));
    }
  }
  using Kernel = LaunchPlan::Kernel;
  const auto of_name = [](auto form_of) {
    return [form_of](const Kernel& one) { return one.later_variant ? Form() : Form(form_of(one.name)); };
  };
  matcher.match(of_name(std::identity()), Pairing::name, false);
  matcher.match(variant_by_code, Pairing::suffix, false);
  matcher.match(variant_by_shape, Pairing::suffix, false);
  matcher.match(of_name(without_suffixes), Pairing::suffix, false);
  matcher.match(of_name(without_constants), Pairing::template_arguments, false);
  matcher.match(of_name(without_template_arguments), Pairing::template_arguments, true);
  return matcher.finish();
}

}  // namespace kerf
