#include "analyze/flops/operator_work.h"

#include <algorithm>
#include <cmath>

#include "analyze/pattern/pattern.h"
#include "format/convert/chrome/element_types.h"
#include "format/convert/chrome/parser.h"

namespace kerf {
namespace {

using convert::JsonValue;
using Shape = std::vector<double>;

JsonValue parse_small_json(std::string_view text) { return convert::TraceParser().parse_value(text); }

double elements(const Shape& shape, size_t from = 0) {
  double product = 1;
  for (size_t i = from; i < shape.size(); ++i) product *= shape[i];
  return product;
}

Shape numbers(const JsonValue& list) {
  Shape shape;
  for (const JsonValue& item : list.items) {
    const std::optional<double> number = parse_number(item.text);
    if (!number) return {};
    shape.push_back(*number);
  }
  return shape;
}

class Inputs {
 public:
  Inputs(const Report& report, const RangeSite& site)
      : shapes_(parse_small_json(report.strings[site.shapes])),
        types_(parse_small_json(report.strings[site.types])),
        values_(parse_small_json(report.strings[site.values])) {}

  // Each is empty where there is none.
  Shape shape(size_t i) const { return i < shapes_.items.size() ? numbers(shapes_.items[i]) : Shape(); }
  std::string type(size_t i) const { return i < types_.items.size() ? types_.items[i].text : ""; }
  std::string value(size_t i) const { return i < values_.items.size() ? values_.items[i].text : ""; }
  Shape list(size_t i) const { return numbers(parse_small_json(value(i))); }

  std::optional<OperatorWork> work(size_t operand, double flop, double all_elements) const {
    const std::optional<uint32_t> bytes = element_bytes(type(operand));
    if (!bytes || !std::isfinite(flop) || !std::isfinite(all_elements)) return std::nullopt;
    return OperatorWork{flop, all_elements * *bytes, type(operand)};
  }

 private:
  JsonValue shapes_;
  JsonValue types_;
  JsonValue values_;
};

std::optional<OperatorWork> product(const Inputs& inputs, size_t first) {
  const Shape a = inputs.shape(first);
  const Shape b = inputs.shape(first + 1);
  if (a.size() < 2 || a.size() != b.size() || a.back() != b[b.size() - 2] || a.back() == 0) return std::nullopt;
  return inputs.work(first, 2 * elements(a) * b.back(), elements(a) + elements(b) + elements(a) / a.back() * b.back());
}

// Its inputs are the images, weights, bias, stride, padding, dilation, and whether it is transposed.
std::optional<OperatorWork> convolution(const Inputs& inputs) {
  const Shape images = inputs.shape(0);
  const Shape weights = inputs.shape(1);
  const Shape stride = inputs.list(3);
  const Shape padding = inputs.list(4);
  const Shape dilation = inputs.list(5);
  if (stride.empty() || images.size() != stride.size() + 2 || weights.size() != images.size() ||
      padding.size() != stride.size() || dilation.size() != stride.size() || inputs.value(6) != "False") {
    return std::nullopt;
  }
  double outputs = images[0] * weights[0];
  for (size_t i = 0; i < stride.size(); ++i)
    outputs *= std::max(0.0, std::floor((images[i + 2] + 2 * padding[i] - dilation[i] * (weights[i + 2] - 1) - 1) /
                                        std::max(1.0, stride[i])) +
                                 1);
  return inputs.work(0, 2 * outputs * elements(weights, 1), elements(images) + elements(weights) + outputs);
}

// The last input says which gradients are wanted: of the images, of the weights, of the bias.
std::optional<OperatorWork> convolution_backward(const Inputs& inputs) {
  const Shape gradient = inputs.shape(0);
  const Shape weights = inputs.shape(2);
  const std::string wanted = inputs.value(10);
  if (gradient.size() < 3 || weights.size() != gradient.size() || wanted.empty() || inputs.value(7) != "False")
    return std::nullopt;
  const bool second = wanted.find(',') != std::string::npos && wanted.substr(wanted.find(',')).starts_with(", True");
  const double passes = (wanted.starts_with("[True") ? 1 : 0) + (second ? 1 : 0);
  return inputs.work(0, passes * 2 * elements(gradient) * elements(weights, 1),
                     elements(gradient) + passes * (elements(inputs.shape(1)) + elements(weights)));
}

// Queries, keys and values are [batch, heads, length, width]. A causal mask spares half. The backward pass has five
// products to the forward pass's two.
std::optional<OperatorWork> attention(const Inputs& inputs, bool backward, size_t causal_at) {
  const size_t first = backward ? 1 : 0;
  const Shape queries = inputs.shape(first);
  const Shape keys = inputs.shape(first + 1);
  const Shape values = inputs.shape(first + 2);
  const std::string causal = inputs.value(causal_at);
  if (queries.size() != 4 || keys.size() != 4 || values.size() != 4 || (causal != "True" && causal != "False"))
    return std::nullopt;
  if (causal == "True" && queries[2] != keys[2]) return std::nullopt;
  const double rows = queries[0] * queries[1] * queries[2];
  const double flop = 2 * rows * keys[2] * (queries[3] + values[3]) * (causal == "True" ? 0.5 : 1);
  return inputs.work(first, flop * (backward ? 2.5 : 1),
                     (elements(queries) + elements(keys) + elements(values) + rows * values[3]) * (backward ? 2 : 1));
}

struct AttentionOperator {
  std::string_view name;
  size_t causal_at;
};
constexpr AttentionOperator kAttention[] = {{"aten::_scaled_dot_product_flash_attention", 4},
                                            {"aten::_scaled_dot_product_efficient_attention", 6},
                                            {"aten::_scaled_dot_product_cudnn_attention", 6},
                                            {"aten::_scaled_dot_product_flash_attention_backward", 11},
                                            {"aten::_scaled_dot_product_efficient_attention_backward", 11},
                                            {"aten::_scaled_dot_product_cudnn_attention_backward", 14}};

}  // namespace

std::optional<OperatorWork> work_of_operator(const Report& report, const RangeSite& site) {
  if (site.kind != RangeKind::operation || site.shapes.empty()) return std::nullopt;
  const std::string_view name = report.strings[site.name];
  if (name == "aten::mm" || name == "aten::bmm" || name == "aten::_scaled_mm") return product(Inputs(report, site), 0);
  if (name == "aten::addmm" || name == "aten::baddbmm") return product(Inputs(report, site), 1);
  if (name == "aten::convolution") return convolution(Inputs(report, site));
  if (name == "aten::convolution_backward") return convolution_backward(Inputs(report, site));
  const auto* known = std::ranges::find(kAttention, name, &AttentionOperator::name);
  if (known == std::end(kAttention)) return std::nullopt;
  return attention(Inputs(report, site), name.ends_with("backward"), known->causal_at);
}

}  // namespace kerf
