// A job's ranks, one row each: where its time went, and when it arrived at each collective.
#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/pages/shared/parts.h"

namespace kerf::view {
namespace {

constexpr float kRowHeight = 18;
constexpr float kNameWidth = 150;
constexpr float kTimesWidth = 300;

// Compute, transfer, waiting and the rest, in the steady steps.
std::array<int64_t, 4> times_of(const TimelineAnalysis& timeline, const RankTimes& rank) {
  const std::vector<TimeSplit>& splits = timeline.steady_split.empty() ? timeline.time_split : timeline.steady_split;
  const auto split = std::ranges::find(splits, rank.device, &TimeSplit::device);
  if (split == splits.end()) return {};
  // Compute hides waiting and transfer alike.
  const double waited =
      static_cast<double>(rank.wait_ns) / static_cast<double>(std::max<int64_t>(split->communication_ns, 1));
  const auto wait_ns =
      static_cast<int64_t>(std::min(waited, 1.0) * static_cast<double>(split->exposed_communication_ns));
  return {split->compute_ns, split->exposed_communication_ns - wait_ns, wait_ns,
          split->idle_ns() + split->exposed_copy_ns};
}

constexpr const char* kPartNames[] = {"Compute", "Transfer", "Waiting for a rank", "Idle or copying"};

ImU32 part_colour(size_t part) {
  const Palette& colours = palette();
  return std::array{colours.series[0], colours.series[2], colours.series[1], with_alpha(colours.dim, 0.25F)}[part];
}

class RanksPage : public Page {
 public:
  void draw(PageContext& context) override {
    const Analysis& analysis = context.analysis();
    const Collectives& job = analysis.timeline->collectives;
    if (job.summaries.empty()) {
      empty_state("No collectives",
                  "This report holds no communication between GPUs. Open a folder of ranks to see a whole job.");
      return;
    }
    if (job.matched > 0) {
      const float rows = kRowHeight * static_cast<float>(job.ranks.size());
      const Card card("ranks", "Ranks", {0, std::min(rows + 120, ImGui::GetContentRegionAvail().y * 0.65F)});
      draw_ranks(context, job);
    }
    const Card card(
        "collectives", "Collectives", {0, -FLT_MIN},
        job.matched > 0 ? "In the steady steps" : "Open the folder of all ranks to tell waiting from transfer");
    draw_table(model_of(collectives_table({analysis})), table_,
               {.name = "collectives", .height = -FLT_MIN, .version = context.version()});
  }

 private:
  void draw_ranks(PageContext& context, const Collectives& job) {
    const FontScope font(kSmallSize);
    for (size_t part = 0; part < std::size(kPartNames); ++part) {
      legend_item(part_colour(part), kPartNames[part]);
      ImGui::SameLine(0, 18);
    }
    label(formatted("Right: each of the first {}. A bar starts when the rank arrived.",
                    format_counted(job.arrivals.back().collective + 1, "collective", "collectives")),
          Tone::dim);
    ImGui::BeginChild("rows");
    ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
    std::vector<int64_t> longest_ns(job.arrivals.back().collective + 1, 1);
    for (const Arrival& one : job.arrivals)
      longest_ns[one.collective] = std::max(longest_ns[one.collective], one.span.duration_ns());
    const std::vector<std::string> names = device_labels(context.analysis().summary);
    for (uint32_t rank = 0; rank < job.ranks.size(); ++rank) {
      const DeviceId device = job.ranks[rank].device;
      const bool selected = device.valid() && context.selection.rank == device;
      if (selected && std::exchange(scrolled_to_, device) != device) ImGui::SetScrollHereY();
      const ImVec2 at = ImGui::GetCursorScreenPos();
      const float width = std::max(ImGui::GetContentRegionAvail().x, kNameWidth + kTimesWidth + 40);
      ImGui::PushID(static_cast<int>(rank));
      if (ImGui::InvisibleButton("row", {width, kRowHeight})) context.selection.rank = scrolled_to_ = device;
      ImGui::PopID();
      if (!ImGui::IsItemVisible()) continue;
      if (selected)
        ImGui::GetWindowDrawList()->AddRectFilled(at, at + ImVec2(width, kRowHeight),
                                                  with_alpha(palette().accent, 0.2F), 3);
      draw_text(at + ImVec2(4, 2), kNameWidth - 8, device.valid() ? names[device.index] : "A GPU",
                selected ? palette().text : palette().dim);
      const std::string times = draw_times(context, job.ranks[rank], at + ImVec2(kNameWidth, 0));
      const float left = kNameWidth + kTimesWidth + 16;
      const Arrival* hovered = draw_arrivals(job, rank, longest_ns, at + ImVec2(left, 0), width - left);
      if (hovered == nullptr) {
        tooltip(times);
        continue;
      }
      tooltip(formatted("Collective {}: it waited {}, and the transfer took {}. Click for the timeline.",
                        hovered->collective + 1, format_duration(hovered->wait_ns),
                        format_duration(hovered->span.duration_ns() - hovered->wait_ns)));
      if (ImGui::IsItemClicked()) context.selection.follow({.when = hovered->span, .message = "A collective."});
    }
    ImGui::PopStyleVar();
    ImGui::EndChild();
  }

  // Returns them in words.
  static std::string draw_times(const PageContext& context, const RankTimes& rank, ImVec2 at) {
    const std::array<int64_t, 4> times = times_of(*context.analysis().timeline, rank);
    const auto all_ns = static_cast<float>(std::max<int64_t>(times[0] + times[1] + times[2] + times[3], 1));
    std::string text =
        formatted("It arrived last at {} of {}.", format_count(rank.times_last), format_count(rank.collectives));
    for (size_t part = 0; part < times.size(); ++part) {
      const float width = kTimesWidth * static_cast<float>(times[part]) / all_ns;
      ImGui::GetWindowDrawList()->AddRectFilled(at + ImVec2(0, 3), at + ImVec2(width, kRowHeight - 3),
                                                part_colour(part));
      at.x += width;
      text += formatted(" {}: {}.", kPartNames[part], format_duration(times[part]));
    }
    return text;
  }

  // Each collective has a column, at whose right edge it ends on every rank. Returns the one under the mouse.
  static const Arrival* draw_arrivals(const Collectives& job, uint32_t rank, const std::vector<int64_t>& longest_ns,
                                      ImVec2 at, float width) {
    const float column = width / static_cast<float>(longest_ns.size());
    const float room = column > 6 ? column - 3 : column;
    const Arrival* hovered = nullptr;
    for (const Arrival& one : job.arrivals) {
      if (one.rank != rank) continue;
      const float right = at.x + column * static_cast<float>(one.collective) + room;
      const auto x_of = [&](int64_t before_end_ns) {
        return right - room * static_cast<float>(before_end_ns) / static_cast<float>(longest_ns[one.collective]);
      };
      const float transfer_x = x_of(one.span.duration_ns() - one.wait_ns);
      ImDrawList& list = *ImGui::GetWindowDrawList();
      list.AddRectFilled({x_of(one.span.duration_ns()), at.y + 3}, {transfer_x, at.y + kRowHeight - 3}, part_colour(2));
      list.AddRectFilled({transfer_x, at.y + 3}, {right, at.y + kRowHeight - 3}, part_colour(1));
      const float mouse_x = ImGui::GetIO().MousePos.x;
      if (ImGui::IsItemHovered() && mouse_x >= right - room && mouse_x <= right) hovered = &one;
    }
    return hovered;
  }

  TableState table_;
  DeviceId scrolled_to_;
};

}  // namespace

std::unique_ptr<Page> make_ranks_page() { return std::make_unique<RanksPage>(); }

}  // namespace kerf::view
