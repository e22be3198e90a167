// The panel under the tracks.
#include <algorithm>
#include <utility>

#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/timeline/state.h"

namespace kerf::view {
namespace {

void go_to(PageContext& context, TimelineState& state, EventRef event) {
  state.select(context, event);
  state.view.reveal(context.contents->timeline.tables.span(event));
  state.scroll_to_event = true;
}

// How all events like this one fared against the baseline.
std::optional<Fact> baseline_fact(const PageContext& context, EventRef event, std::string_view name) {
  if (context.compared == nullptr) return std::nullopt;
  const Change* change = nullptr;
  if (event.kind() == EventKind::kernel) {
    const KernelChange* kernel = context.compared->kernel(name);
    if (kernel != nullptr && kernel->per_launch) change = &*kernel->per_launch;
  } else if (event.kind() == EventKind::range || event.kind() == EventKind::projected) {
    const size_t position = event.kind() == EventKind::range
                                ? event.position()
                                : context.contents->timeline.projected->correlation(event.position());
    const RangeTable& ranges = context.analysis().timeline->ranges;
    const RangeChange* range = context.compared->range(ranges.path(ranges.row_of_range[position]));
    if (range != nullptr && context.report().ranges.site(position).kind != RangeKind::operation)
      change = &range->gpu_time;
  }
  if (change == nullptr) return std::nullopt;
  const bool of_step = context.compared->comparison().basis == Basis::step;
  return Fact{event.kind() == EventKind::kernel ? "Mean vs baseline"
              : of_step                         ? "Per step vs baseline"
                                                : "GPU vs baseline",
              formatted("{} → {} ({})", format_duration(change->base_ns), format_duration(change->new_ns),
                        change_cell(change).text)};
}

void draw_event(PageContext& context, TimelineState& state) {
  const EventRef event = *state.event;
  const Contents& contents = *context.contents;
  const std::string_view name = site_name(*contents.report, event.kind(), contents.timeline.tables.site_index(event));
  badge(kind_name(*contents.report, event.kind()), Tone::accent);
  ImGui::SameLine();
  label(name);
  Facts facts = event_facts(contents, event);
  if (const std::optional<Fact> fact = baseline_fact(context, event, name)) facts.insert(facts.begin() + 1, *fact);
  const size_t rows = std::max<size_t>((facts.size() + 2) / 3, 4);
  const float width = column_width(3);
  float left = ImGui::GetCursorPosX();
  for (size_t first = 0; first < facts.size(); first += rows) {
    if (first > 0) ImGui::SameLine(left += width + kGap);
    draw_facts({facts.begin() + first, facts.begin() + std::min(first + rows, facts.size())}, 135, width - 135);
  }
  ImGui::Spacing();
  if (button("What ran meanwhile", Emphasis::normal, "Select its stretch of time")) {
    state.select(contents.timeline.tables.span(event));
  }
  if (!contents.insights) return;
  const auto next_button = [](std::string_view text) {
    ImGui::SameLine();
    return button(text);
  };
  const std::optional<WorkRef> work = work_of(event);
  if (const Position call = work ? contents.insights->attribution.call_of(*work) : Position()) {
    if (next_button("Go to its launch")) go_to(context, state, {EventKind::call, *call});
  }
  if (!state.launched.empty() && next_button("Go to its work")) go_to(context, state, event_of(state.launched.front()));
  if (const Position call =
          event.kind() == EventKind::sync ? awaited_call(*contents.report, event.position()) : Position()) {
    if (next_button("Go to the event's record")) go_to(context, state, {EventKind::call, *call});
  }
  if (event.kind() == EventKind::kernel && next_button("Kernel details")) context.selection.page = "details";
}

void draw_stack(const std::vector<StackLine>& stack) {
  if (stack.empty()) return;
  ImGui::Spacing();
  const auto users = std::ranges::find_if(stack, &StackLine::is_users_line);
  label(users == stack.end() ? "Stack" : "Your line: " + describe(users->place));
  const FontScope font(kSmallSize);
  for (const StackLine& line : stack) {
    label(describe(line.place) + (line.place.text.empty() ? "" : "    " + line.place.text),
          line.is_users_line ? Tone::accent : Tone::dim);
  }
}

void draw_gaps(const PageContext& context, TimelineState& state) {
  const Analysis& analysis = context.analysis();
  const auto found =
      std::ranges::find_if(analysis.timeline->gaps, [&](const IdleGap& gap) { return state.range == gap.span; });
  const auto selected = found != analysis.timeline->gaps.end()
                            ? std::optional<size_t>(found - analysis.timeline->gaps.begin())
                            : std::nullopt;
  const TableModel table =
      model_of(gaps_table({analysis}), {{"duration_ns", "Idle for"}, "start_ns", "host", "range_path", "next_work"});
  const TableEvent event =
      draw_table(table, {.name = "idle-gaps", .height = -FLT_MIN, .selectable = true, .selected = selected});
  if (!event.selected) return;
  const IdleGap& gap = analysis.timeline->gaps[*event.selected];
  state.select(gap.span, formatted("{} was idle. The host was {}.", device_name(context.report(), gap.device),
                                   describe_host(gap)));
  state.view.fit(gap.span, 0.4);
}

void draw_steps(const PageContext& context, TimelineState& state, TableState& table_state) {
  const Steps& process = *main_steps(context.analysis().timeline->steps);
  const std::vector<Step>& steps = process.steps;
  TableModel table = model_of(process_steps_table(context.analysis(), process));
  constexpr size_t kTime = 2;
  table.columns[kTime].width = 220;
  table.columns[kTime].help = "The bar is full for the longest step after warm-up. A longer warm-up step has none";
  table.cell = [plain = table.cell, &process](size_t row, size_t column) {
    Cell cell = plain(row, column);
    const double share = cell.number.value_or(0) / std::max<double>(process.steady.max_ns, 1);
    if (column == kTime && share <= 1) cell.bar = static_cast<float>(share);
    if (column == kTime && share > 1)
      cell = {formatted("{} ({:.1f}× the bar)", cell.text, share), cell.number, Tone::warning};
    return cell;
  };
  std::optional<size_t> selected;
  if (state.range) {
    const auto found = std::partition_point(
        steps.begin(), steps.end(), [&](const Step& step) { return step.window.start_ns < state.range->start_ns; });
    if (found != steps.end() && found->window == state.range) selected = found - steps.begin();
  }
  const TableEvent event = draw_table(table, table_state,
                                      {.name = "steps",
                                       .height = -FLT_MIN,
                                       .selectable = true,
                                       .selected = selected,
                                       .version = context.contents->version});
  if (!event.selected) return;
  state.select(steps[*event.selected].window, formatted("Step {}", *event.selected + 1));
  state.view.fit(*state.range, 0.05);
}

}  // namespace

void Inspector::draw_range(PageContext& context, TimelineState& state) {
  const std::shared_ptr<const Contents>& contents = context.contents;
  const TimeSpan range = *state.range;
  const bool current = await(window_, std::pair(contents->version, range), [contents, range] {
                         return summarize_window(*contents->report, contents->insights->attribution, range);
                       }) != nullptr;
  // The last result stays while the next is worked out, so that a drag does not flicker; it says so, and has its own
  // span.
  const WindowSummary* window = window_.latest();
  if (window == nullptr) return label("Measuring…", Tone::dim);
  if (std::exchange(shown_window_, window) != window) ++window_version_;
  if (!current) ImGui::PushStyleVar(ImGuiStyleVar_Alpha, 0.6F);

  const float width = column_width(3);
  ImGui::BeginChild("figures", {state.remark.empty() ? width : width * 1.25F, 0});
  figure(current ? "Selected" : "Measuring…", duration_cell(range.duration_ns()));
  const std::optional<double> busy_ns = as_number(window->summary.totals.gpu_busy_ns);
  ImGui::SameLine(0, 24);
  figure("GPU busy", duration_cell(busy_ns),
         {current && busy_ns && range.duration_ns() > 0
              ? format_percent(*busy_ns / static_cast<double>(range.duration_ns()))
              : "",
          {},
          Tone::dim});
  ImGui::SameLine(0, 24);
  figure("Launches", count_cell(as_number(window->summary.totals.kernel_launches)));
  if (!state.remark.empty()) paragraph(state.remark);
  if (window->devices.size() > 1) {
    Facts facts;
    for (const TimeSplit& split : window->devices) {
      facts.push_back({device_name(context.report(), split.device), format_duration(split.busy_ns) + " busy"});
    }
    draw_facts(facts, width - 130);
  }
  ImGui::EndChild();

  ImGui::SameLine(0, kGap);
  ImGui::BeginChild("kernels", {std::round(ImGui::GetContentRegionAvail().x * 0.57F), 0});
  const KernelTable& kernels = window->summary.kernels;
  const TableEvent event = draw_table(brief_kernel_table(kernels), kernels_,
                                      {.name = "kernels-in-range",
                                       .height = -FLT_MIN,
                                       .selectable = true,
                                       .toolbar = false,
                                       .version = window_version_});
  if (const auto row = event.opened ? event.opened : event.selected)
    context.selection.kernel = kernels.rows[KernelId(*row)].name;
  if (event.opened) context.selection.page = "details";
  ImGui::EndChild();

  ImGui::SameLine(0, kGap);
  ImGui::BeginChild("calls");
  draw_table(model_of(call_times_table(window->summary.calls), {"name", "count", "total_ns"}), calls_,
             {.name = "calls-in-range", .height = -FLT_MIN, .toolbar = false, .version = window_version_});
  ImGui::EndChild();
  if (!current) ImGui::PopStyleVar();
}

void Inspector::draw(PageContext& context, TimelineState& state) {
  if (std::exchange(state.selection_changed, false)) tab_ = Tab::selection;
  const Analysis* analysis = context.contents->insights ? &context.analysis() : nullptr;
  const bool has_gaps = analysis != nullptr && !analysis->timeline->gaps.empty();
  const bool has_steps = analysis != nullptr && !analysis->timeline->steps.empty();
  if ((tab_ == Tab::gaps && !has_gaps) || (tab_ == Tab::steps && !has_steps)) tab_.reset();
  const Tab shown = tab_.value_or(has_steps ? Tab::steps : has_gaps ? Tab::gaps : Tab::selection);
  const auto offer = [&](std::string_view title, Tab which, bool available) {
    if (!available) return;
    if (which != Tab::selection) ImGui::SameLine(0, 0);
    if (tab(title, shown == which, 24)) tab_ = which;
  };
  offer("Selection", Tab::selection, true);
  offer("Steps", Tab::steps, has_steps);
  offer("Longest idle gaps", Tab::gaps, has_gaps);
  if (shown != Tab::selection) {
    shown == Tab::gaps ? draw_gaps(context, state) : draw_steps(context, state, steps_);
    state.selection_changed = false;  // a choice from a list keeps the list
  } else if (state.event) {
    const EventRef event = *state.event;
    draw_event(context, state);
    draw_stack(event_stack(*context.contents, event));
  } else if (!state.range) {
    label("Click an event to inspect it. Drag along the ruler, or with Shift, to see what ran in a stretch of time.",
          Tone::dim);
  } else if (analysis == nullptr) {
    label("Statistics appear when the analysis ends.", Tone::dim);
  } else {
    draw_range(context, state);
  }
}

}  // namespace kerf::view
