// The path of a kernel's data, from its threads to DRAM, as a chart and as tables.
#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

using Node = MemoryNode;

constexpr float kRowHeight = 56;
constexpr int kRows = 5;
constexpr Node kSpaces[kRows] = {Node::global, Node::local, Node::texture, Node::surface, Node::shared};

const MemoryLink* find_link(const MemoryTraffic* memory, Node from, Node to) {
  if (memory == nullptr) return nullptr;
  const auto found =
      std::ranges::find_if(memory->links, [&](const auto& link) { return link.from == from && link.to == to; });
  return found == memory->links.end() ? nullptr : &*found;
}

Figure amount_of(const MemoryLink* link) {
  return link == nullptr ? Figure() : link->bytes ? link->bytes : link->requests;
}

class MemoryChart {
 public:
  explicit MemoryChart(const ShownKernel& shown)
      : counters_(*shown.counters),
        base_(shown.base_counters != nullptr ? &shown.base_counters->memory : nullptr),
        origin_(ImGui::GetCursorScreenPos()),
        width_(ImGui::GetContentRegionAvail().x),
        list_(*ImGui::GetWindowDrawList()) {
    for (const MemoryLink& link : counters_.memory.links) most_bytes_ = std::max(most_bytes_, link.bytes.value_or(0));
  }

  void draw() {
    ImGui::Dummy({width_, kRowHeight * kRows});
    const FontScope font(kSmallSize);
    box(Node::kernel, 0, 0, kRows, true);
    for (int row = 0; row < kRows; ++row) {
      const Node space = kSpaces[row];
      box(space, 1, row, 1, used(space));
      links(Node::kernel, space, 0, static_cast<float>(row) + 0.5F);
      if (space != Node::shared) links(space, Node::l1, 1, static_cast<float>(row) + 0.5F);
    }
    level(Node::l1, 2, kRows - 1, &MemoryTraffic::l1, counters_.speed_of_light.l1);
    links(Node::l1, Node::l2, 2, 2);
    level(Node::l2, 3, kRows - 1, &MemoryTraffic::l2, counters_.speed_of_light.l2);
    links(Node::l2, Node::dram, 3, 2);
    level(Node::dram, 4, kRows - 1, &MemoryTraffic::dram, counters_.speed_of_light.dram);
    if (const Figure wavefronts = counters_.memory.shared_wavefronts; wavefronts > 0.0 && used(Node::shared)) {
      amount_text(origin_ + ImVec2(right_of(1) + 10, kRowHeight * (kRows - 0.5F) - 7), 300,
                  format_number(*wavefronts) + " wavefronts", base_ != nullptr ? base_->shared_wavefronts : Figure(),
                  wavefronts, Align::left);
    }
  }

 private:
  bool used(Node space) const {
    return amount_of(find_link(&counters_.memory, space, Node::kernel)) > 0.0 ||
           amount_of(find_link(&counters_.memory, Node::kernel, space)) > 0.0;
  }

  // Shares of the width: five columns of boxes, with the links between them.
  float left_of(int column) const {
    return std::round(width_ * std::array{0.0F, 0.245F, 0.46F, 0.69F, 0.905F}[column]);
  }
  float right_of(int column) const {
    return std::round(width_ * std::array{0.065F, 0.325F, 0.565F, 0.785F, 1.0F}[column]);
  }

  // Returns where the text under its name starts.
  ImVec2 box(Node node, int column, int row, int rows, bool used, float text_height = kTextSize) {
    const ImVec2 low = origin_ + ImVec2(left_of(column), kRowHeight * static_cast<float>(row) + 5);
    const ImVec2 high = origin_ + ImVec2(right_of(column), kRowHeight * static_cast<float>(row + rows) - 5);
    if (used) list_.AddRectFilled(low, high, palette().raised, 6);
    list_.AddRect(low, high, used ? with_alpha(palette().dim, 0.5F) : palette().border, 6);
    const ImVec2 text = {low.x, std::round((low.y + high.y - text_height) / 2)};
    const FontScope font(kTextSize);
    draw_text(text, high.x - low.x, node == Node::l1 && high.x - low.x < 110 ? "L1" : describe(node),
              used ? palette().text : palette().dim, Align::centre);
    return text + ImVec2(0, 28);
  }

  void level(Node node, int column, int rows, MemoryLevel MemoryTraffic::* which, Figure busy) {
    const MemoryLevel& level = counters_.memory.*which;
    const float width = right_of(column) - left_of(column);
    ImVec2 at = box(node, column, 0, rows, true, 120);
    const auto line = [&](const std::string& text, ImU32 colour) {
      draw_text(at, width, text, colour, Align::centre);
      at.y += 18;
    };
    if (busy) {
      const ImVec2 start = at + ImVec2(12, 0);
      list_.AddRectFilled(start, start + ImVec2(width - 24, 6), with_alpha(palette().dim, 0.25F), 3);
      list_.AddRectFilled(start, start + ImVec2((width - 24) * static_cast<float>(std::clamp(*busy, 0.0, 1.0)), 6),
                          palette().series[2], 3);
      at.y += 12;
      line(format_percent(*busy) + (width < 90 ? "" : " of peak"), palette().dim);
    }
    if (level.bytes_per_s) line(format_bandwidth(*level.bytes_per_s), palette().dim);
    if (level.hit_rate) line(format_percent(*level.hit_rate) + " hits", palette().text);
    if (level.hit_rate && base_ != nullptr && (base_->*which).hit_rate) {
      line("was " + format_percent(*(base_->*which).hit_rate), palette().baseline);
    }
  }

  // Reads run to the left, above; writes to the right, below.
  void links(Node near, Node far, int column, float row) {
    const float y = origin_.y + kRowHeight * row;
    const float left = origin_.x + right_of(column) + 4;
    const float right = origin_.x + left_of(column + 1) - 4;
    const float apart = column >= 2 ? 9 : 5;
    arrow(far, near, {right, y - apart}, left, -apart / 2 - 15);
    arrow(near, far, {left, y + apart}, right, apart / 2 + 2);
  }

  void arrow(Node from, Node to, ImVec2 start, float end_x, float text_offset) {
    const MemoryLink* link = find_link(&counters_.memory, from, to);
    if (link == nullptr) return;
    const Figure amount = amount_of(link);
    const Figure before = amount_of(find_link(base_, from, to));
    const bool used = amount > 0.0;
    const float direction = end_x > start.x ? 1 : -1;
    const ImU32 colour = !used ? palette().border : palette().series[direction < 0 ? 0 : 1];
    const float half = !used         ? 0.5F
                       : link->bytes ? 0.75F + 2 * static_cast<float>(std::sqrt(*link->bytes / most_bytes_))
                                     : 0.75F;
    const float neck = end_x - 8 * direction;
    list_.AddRectFilled({std::min(start.x, neck), start.y - half}, {std::max(start.x, neck), start.y + half}, colour);
    list_.AddTriangleFilled({end_x, start.y}, {neck, start.y + (half + 2.5F) * direction},
                            {neck, start.y - (half + 2.5F) * direction}, colour);
    if (!used && !(before > 0.0)) return;
    amount_text({std::min(start.x, end_x), start.y + text_offset}, std::abs(end_x - start.x),
                link->bytes ? format_bytes(*amount) : format_number(*amount) + " requests", before, amount,
                Align::centre);
  }

  static void amount_text(ImVec2 at, float width, const std::string& text, Figure before, Figure now, Align align) {
    const Cell change = before == now ? Cell() : remark_of(change_cell(before, now));
    const float first = std::min(text_width(text), width);
    const float second = change.text.empty() ? 0 : text_width(change.text) + 5;
    const bool both = first + second <= width;
    if (align == Align::centre) at.x += std::round((width - first - (both ? second : 0)) / 2);
    draw_text(at, first, text, palette().text);
    if (both) draw_text(at + ImVec2(first + 5, 0), second, change.text, palette().of(change.tone));
  }

  const KernelCounters& counters_;
  const MemoryTraffic* base_;
  const ImVec2 origin_;
  const float width_;
  ImDrawList& list_;
  double most_bytes_ = 0;
};

template <class Row>
struct Measure {
  Column column;
  Figure Row::* figure;
  std::string (*format)(double);
};

// The row's cells and, where the baseline has the row too, the baseline's under them.
template <class Row>
void add_rows(std::vector<std::vector<Cell>>& rows, std::string name, const std::vector<Measure<Row>>& measures,
              const Row& row, const Row* base) {
  rows.push_back({{std::move(name)}});
  for (const Measure<Row>& measure : measures) rows.back().push_back(number_cell(row.*measure.figure, measure.format));
  if (base == nullptr) return;
  rows.push_back({{"  baseline", {}, Tone::baseline}});
  for (const Measure<Row>& measure : measures) {
    Cell cell = number_cell(base->*measure.figure, measure.format);
    cell.tone = base->*measure.figure == row.*measure.figure ? Tone::dim : Tone::baseline;
    rows.back().push_back(std::move(cell));
  }
}

template <class Row>
void draw_measures(const char* title, const char* name, const char* first_column,
                   const std::vector<Measure<Row>>& measures, std::vector<std::vector<Cell>> rows) {
  if (rows.empty()) return;
  std::vector<Column> columns = {{first_column, 130}};
  for (const Measure<Row>& measure : measures) columns.push_back(measure.column);
  ImGui::Spacing();
  label(title);
  draw_table(fixed_table(std::move(columns), std::move(rows)), {.name = name, .sortable = false});
}

void draw_tables(const MemoryTraffic& memory, const MemoryTraffic* base) {
  using First = FirstLevelRow;
  const Measure<First> requests = {number_column("Requests", 0, "", "One for each warp that executes an access"),
                                   &First::requests, format_number};
  const std::vector<Measure<First>> cached = {
      requests,
      {number_column("Sectors", 0, "", "Of 32 bytes"), &First::sectors, format_number},
      {number_column("Sectors per request", 0, "",
                     "4 when a warp reads adjacent 4-byte words; 32 when they are scattered"),
       &First::sectors_per_request, format_number},
      {number_column("Moved", 0, "bytes"), &First::bytes, format_bytes},
      {number_column("Needed", 0, "bytes", "What the threads asked for"), &First::needed_bytes, format_bytes},
      {number_column("Hit rate", 0, "fraction"), &First::hit_rate, format_percent}};
  const std::vector<Measure<First>> shared = {
      requests,
      {number_column("Wavefronts", 0, "", "Passes through the banks"), &First::wavefronts, format_number},
      {number_column("Wavefronts per request", 0, "", "1 for 4-byte words without bank conflicts"),
       &First::wavefronts_per_request, format_number},
      {number_column("Bank conflicts", 0), &First::bank_conflicts, format_number}};
  std::vector<std::vector<Cell>> cached_rows, shared_rows, level_rows;
  for (const First& row : memory.first_level) {
    const First* before = base != nullptr ? base->row(row.id) : nullptr;
    if (row.requests == 0.0 && (before == nullptr || before->requests == 0.0)) continue;
    const bool in_shared = row.space == MemorySpace::shared;
    add_rows(in_shared ? shared_rows : cached_rows, row.label, in_shared ? shared : cached, row, before);
  }
  const std::vector<Measure<MemoryLevel>> levels = {
      {number_column("Read", 0, "bytes"), &MemoryLevel::read_bytes, format_bytes},
      {number_column("Written", 0, "bytes"), &MemoryLevel::write_bytes, format_bytes},
      {number_column("Bandwidth", 0, "bytes/s"), &MemoryLevel::bytes_per_s, format_bandwidth},
      {number_column("Hit rate", 0, "fraction"), &MemoryLevel::hit_rate, format_percent}};
  for (const auto& [node, which] :
       {std::pair(Node::l1, &MemoryTraffic::l1), {Node::l2, &MemoryTraffic::l2}, {Node::dram, &MemoryTraffic::dram}}) {
    add_rows(level_rows, std::string(describe(node)), levels, memory.*which,
             base != nullptr ? &(base->*which) : nullptr);
  }
  draw_measures("Through the L1 cache", "l1-accesses", "Access", cached, std::move(cached_rows));
  draw_measures("Shared memory", "shared-accesses", "Access", shared, std::move(shared_rows));
  draw_measures("By level", "memory-levels", "Level", levels, std::move(level_rows));
}

}  // namespace

bool has_memory(const KernelCounters& counters) {
  const MemoryTraffic& memory = counters.memory;
  return !memory.links.empty() || !memory.first_level.empty() || memory.l1.hit_rate || memory.l2.hit_rate ||
         memory.dram.bytes_per_s;
}

void draw_memory(const ShownKernel& shown) {
  const Card card("memory", "Memory", {}, "per launch; reads run to the left, writes to the right");
  const MemoryTraffic& memory = shown.counters->memory;
  memory.links.empty() ? explain_uncollected("The traffic between levels", "full") : MemoryChart(shown).draw();
  draw_tables(memory, shown.base_counters != nullptr ? &shown.base_counters->memory : nullptr);
}

}  // namespace kerf::view
