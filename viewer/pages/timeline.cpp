// The timeline page: its toolbar, keys and selection. Its other parts are in timeline/.
#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/text_match.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/timeline/state.h"

namespace kerf::view {

void TimelineState::select(PageContext& context, std::optional<EventRef> selected) {
  event = selected;
  range.reset();
  selection_changed = true;
  if (event && event->kind() == EventKind::kernel) {
    context.selection.kernel =
        site_name(context.report(), EventKind::kernel, context.contents->timeline.tables.site_index(*event));
  }
}

void TimelineState::select(TimeSpan span, std::string why) {
  range = span;
  remark = std::move(why);
  event.reset();
  selection_changed = true;
}

void TimelineState::drag_range(float x) {
  const int64_t time_ns = std::clamp(view.time_at(x), view.bounds.start_ns, view.bounds.end_ns);
  const int64_t start_ns = std::clamp(drag_start_ns, view.bounds.start_ns, view.bounds.end_ns);
  if (time_ns != start_ns) select({std::min(time_ns, start_ns), std::max(time_ns, start_ns)});
}

namespace {

class TimelinePage : public Page {
 public:
  void draw(PageContext& context) override {
    if (context.contents->timeline.tracks.empty()) {
      empty_state("No timeline",
                  context.report().event_count() == 0
                      ? "This report holds no events. Every capture records them, unless it is paused or the "
                        "program never uses CUDA."
                      : "This file gives each kernel's duration, but not when it ran. Every capture by Kerf does.",
                  capture_command(context.report(), "--set trace"));
      return;
    }
    follow_report(context);
    take_requests(context);
    gather(context);
    const float room = ImGui::GetContentRegionAvail().y;
    inspector_height_ = std::clamp(inspector_height_, 46.0F, std::max(room - 200, 46.0F));
    {
      const Card card("timeline", "", {0, room - inspector_height_ - kGap});
      draw_toolbar(context);
      if (keys_are_free()) take_keys(context);
      const float width = ImGui::GetContentRegionAvail().x - kTrackNameWidth - ImGui::GetStyle().ScrollbarSize;
      state_.view.width = std::max(width, 10.0F);
      ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
      minimap_.draw(context.contents->timeline, state_);
      draw_ruler(state_);
      ImGui::PopStyleVar();
      ImGui::BeginChild("tracks", {}, 0, ImGuiWindowFlags_NoScrollWithMouse);
      draw_tracks(context, state_);
      ImGui::EndChild();
    }
    inspector_height_ -= splitter("split", false);
    const Card card("inspector", "", {0, -FLT_MIN});
    inspector_.draw(context, state_);
  }

 private:
  // A view that the user has not moved stays on the focus. Another is kept when the report is read again, and goes on
  // showing all, or the end.
  void follow_report(const PageContext& context) {
    if (std::exchange(version_, context.contents->version) == context.contents->version) return;
    if (std::exchange(report_, context.contents->report).lock() != context.contents->report) state_.event.reset();
    const Timeline& timeline = context.contents->timeline;
    Viewport& view = state_.view;
    const bool moved = std::pair(view.offset_ns, view.span_ns) != unmoved_;
    const bool showed_end = view.offset_ns + view.span_ns >= static_cast<double>(view.bounds.duration_ns());
    view.bounds = timeline.bounds;
    if (!moved) {
      view.fit(timeline.focus, 0.03);
      unmoved_ = {view.offset_ns, view.span_ns};
    } else if (showed_end && view.offset_ns <= 0) {
      view.fit(view.bounds, 1);
    } else {
      view.pan(showed_end ? 1e18 : 0);
    }
  }

  void take_requests(PageContext& context) {
    std::string search = std::exchange(context.selection.show_search, {});
    if (const auto finding = std::exchange(context.selection.show_finding, std::nullopt)) {
      if (finding->when) {
        state_.select(*finding->when, formatted("One instance. {} {}", finding->message, finding->remedy));
        state_.view.fit(*finding->when, 0.6);
        query_.clear();
      } else {
        search = finding->range;
      }
    }
    if (std::exchange(context.selection.show_launch, false)) {
      query_.clear();
      state_.event.reset();
      pending_step_ = true;
    }
    if (search.empty()) return;
    query_ = std::move(search);
    state_.event.reset();
    pending_step_ = true;
  }

  // Collects what other threads have worked out.
  void gather(PageContext& context) {
    const std::shared_ptr<const Contents>& contents = context.contents;
    state_.matches = state_.kernel_launches = nullptr;
    state_.launched = {};
    if (query_.find_first_not_of(' ') != std::string::npos) {
      state_.matches = await(search_, std::pair(contents->version, query_), [contents, query = query_] {
        return find_matches(contents->timeline, *contents->report,
                            [&](EventKind, std::string_view name) { return matches_query(name, query); });
      });
    } else if (const std::string& kernel = context.selection.kernel; !kernel.empty()) {
      state_.kernel_launches = await(launches_, std::pair(contents->version, kernel), [contents, kernel] {
        return find_matches(contents->timeline, *contents->report, [&](EventKind kind, std::string_view name) {
          return kind == EventKind::kernel && name == kernel;
        });
      });
    }
    if (contents->insights && state_.event && state_.event->kind() == EventKind::call) {
      const auto call = static_cast<uint32_t>(state_.event->position());
      const auto* launched = await(launched_, std::pair(contents->version, call), [contents, call] {
        return work_of_call(*contents->report, contents->insights->attribution, call);
      });
      if (launched != nullptr) state_.launched = *launched;
    }
    if (pending_step_ && steppable_matches() != nullptr) step(context, *std::exchange(pending_step_, std::nullopt));
  }

  const Matches* steppable_matches() const {
    return state_.matches != nullptr ? state_.matches : state_.kernel_launches;
  }

  void step(PageContext& context, bool forward) {
    if (steppable_matches() == nullptr) {
      if (!query_.empty()) pending_step_ = forward;
      return;
    }
    const EventTables& tables = context.contents->timeline.tables;
    const int64_t edge_ns = state_.view.time_at(forward ? 0 : state_.view.width);
    const std::optional<EventRef> next = steppable_matches()->step(tables, state_.event, edge_ns, forward);
    if (!next) return;
    state_.select(context, next);
    state_.view.reveal(tables.span(*next));
    state_.scroll_to_event = true;
  }

  void draw_toolbar(PageContext& context) {
    if (search_box("##search", "Search kernels, calls and ranges", query_, 270, true)) pending_step_.reset();
    if (ImGui::IsItemDeactivated() && ImGui::IsKeyPressed(ImGuiKey_Enter, false))
      step(context, !ImGui::GetIO().KeyShift);
    ImGui::SameLine(0, 4);
    ImGui::BeginDisabled(steppable_matches() == nullptr || steppable_matches()->count == 0);
    if (button("←", Emphasis::normal, "Previous (Shift+N)")) step(context, false);
    ImGui::SameLine(0, 2);
    if (button("→", Emphasis::normal, "Next (N)")) step(context, true);
    ImGui::EndDisabled();
    ImGui::SameLine();
    const float buttons =
        button_width("Critical path") + button_width("Zoom to selection") + button_width("Show all") + 8;
    const float room = ImGui::GetContentRegionAvail().x - buttons - 16;
    if (state_.matches != nullptr) {
      const size_t count = state_.matches->count;
      label(count == 1 ? "1 match" : format_count(count) + " matches", count == 0 ? Tone::warning : Tone::dim, room);
    } else if (steppable_matches() != nullptr && steppable_matches()->count > 0) {
      label("Marked: " + context.selection.kernel, Tone::dim, room);
    } else {
      label("Scroll to zoom, drag to move, Shift+drag to measure", Tone::dim, room);
    }
    align_right(buttons);
    ImGui::BeginDisabled(!context.contents->insights || context.analysis().critical_path.pieces.empty());
    if (button("Critical path", state_.critical_path ? Emphasis::primary : Emphasis::normal,
               "C. Marks what the steps waited for: shortening anything else gains nothing")) {
      state_.critical_path = !state_.critical_path;
    }
    ImGui::EndDisabled();
    ImGui::SameLine(0, 4);
    ImGui::BeginDisabled(!state_.event && !state_.range);
    if (button("Zoom to selection", Emphasis::normal, "F")) zoom_to_selection(context);
    ImGui::EndDisabled();
    ImGui::SameLine(0, 4);
    if (button("Show all", Emphasis::normal, "Home, or 0")) state_.view.fit(state_.view.bounds, 1);
  }

  void zoom_to_selection(const PageContext& context) {
    if (state_.event) state_.view.fit(context.contents->timeline.tables.span(*state_.event), 0.5);
    if (state_.range) state_.view.fit(*state_.range, 0.05);
  }

  void take_keys(PageContext& context) {
    if (ImGui::GetIO().KeyCtrl) return;
    if (ImGui::IsKeyPressed(ImGuiKey_N) || ImGui::IsKeyPressed(ImGuiKey_Enter)) step(context, !ImGui::GetIO().KeyShift);
    if (ImGui::IsKeyPressed(ImGuiKey_C, false)) state_.critical_path = !state_.critical_path;
    if (ImGui::IsKeyPressed(ImGuiKey_F, false)) zoom_to_selection(context);
    if (ImGui::IsKeyPressed(ImGuiKey_Home) || ImGui::IsKeyPressed(ImGuiKey_0)) state_.view.fit(state_.view.bounds, 1);
    if (ImGui::IsKeyPressed(ImGuiKey_Escape, false)) {
      state_.select(context, std::nullopt);
      query_.clear();
    }
  }

  TimelineState state_;
  uint64_t version_ = 0;
  std::weak_ptr<const Report> report_;
  std::pair<double, double> unmoved_ = {state_.view.offset_ns, state_.view.span_ns};
  Minimap minimap_;
  Inspector inspector_;
  float inspector_height_ = 196;
  std::string query_;
  std::optional<bool> pending_step_;  // forward or back, once the search has ended
  Background<std::pair<uint64_t, std::string>, Matches> search_, launches_;
  Background<std::pair<uint64_t, uint32_t>, std::vector<WorkRef>> launched_;
};

}  // namespace

std::unique_ptr<Page> make_timeline_page() { return std::make_unique<TimelinePage>(); }

}  // namespace kerf::view
