#include <algorithm>

#include "analyze/render/kernel/kernel_render.h"

#include <span>

namespace kerf {
namespace {

constexpr size_t kHottestInstructions = 20;

void text_or_null(JsonWriter& json, std::string_view key, std::string_view text) {
  text.empty() ? json.key(key).null() : json.field(key, text);
}

template <class Items, class Fields>
void write_objects(JsonWriter& json, std::string_view key, const Items& items, const Fields& fields) {
  json.key(key).array([&] {
    for (const auto& item : items) json.object([&] { fields(item); });
  });
}

void write_fractions(JsonWriter& json, std::string_view key, const std::vector<Portion>& portions) {
  if (portions.empty()) return json.key(key).null();
  json.key(key).object([&] {
    for (const Portion& portion : portions) json.field(portion.id, portion.fraction);
  });
}

void write_reading(JsonWriter& json, const MetricReading& reading) {
  text_or_null(json, "metric", reading.name);
  json.field("value", reading.value);
  json.field("unit", reading.unit);
  text_or_null(json, "absent_reason", reading.absent_reason);
}

void write_section(JsonWriter& json, const SectionValues& section) {
  json.field("id", section.id);
  json.field("title", section.title);
  write_objects(json, "rows", section.rows, [&](const SectionValues::Row& row) {
    json.field("label", row.label);
    write_reading(json, row.reading);
  });
  write_objects(json, "tables", section.tables, [&](const SectionValues::Grid& grid) {
    json.field("title", grid.title);
    json.key("columns").array([&] {
      for (const std::string& column : grid.columns) json.value(column);
    });
    write_objects(json, "rows", grid.rows, [&](const SectionValues::GridRow& row) {
      json.field("label", row.label);
      write_objects(json, "cells", row.cells, [&](const MetricReading& cell) { write_reading(json, cell); });
    });
  });
}

void write_roofline(JsonWriter& json, const Roofline& roofline) {
  json.field("dram_bytes_per_s", roofline.dram_bytes_per_s);
  write_objects(json, "roofs", roofline.roofs, [&](const Roofline::Roof& roof) {
    json.field("arithmetic", to_string(roof.arithmetic));
    json.field("flop_per_s", roof.flop_per_s);
  });
  write_objects(json, "points", roofline.points, [&](const Roofline::Point& point) {
    json.field("arithmetic", to_string(point.arithmetic));
    json.field("flop", point.flop);
    json.field("flop_per_s", point.flop_per_s);
    json.field("flop_per_byte", point.flop_per_byte);
    json.field("fraction_of_roof", point.fraction_of_roof);
  });
}

void write_access(JsonWriter& json, const FirstLevelRow& row) {
  json.field("id", row.id);
  json.field("requests", row.requests);
  json.field("sectors", row.sectors);
  json.field("hit_rate", row.hit_rate);
  json.field("wavefronts", row.wavefronts);
  json.field("needed_bytes", row.needed_bytes);
}

void write_counters(JsonWriter& json, const KernelCounters& counters) {
  text_or_null(json, "absent_reason", counters.absent_reason);
  text_or_null(json, "cache_note", counters.cache_note);
  json.field("tma_read_bytes", counters.memory.tma_read_bytes);
  json.field("tma_write_bytes", counters.memory.tma_write_bytes);
  json.key("speed_of_light").object([&] {
    const SpeedOfLight& speed = counters.speed_of_light;
    json.field("sm", speed.sm);
    json.field("memory", speed.memory);
    json.field("l1", speed.l1);
    json.field("l2", speed.l2);
    json.field("dram", speed.dram);
  });
  json.field("achieved_occupancy", counters.achieved_occupancy);
  json.key("roofline").object([&] { write_roofline(json, counters.roofline); });
  write_fractions(json, "pipes", counters.pipes);
  write_fractions(json, "stalls", counters.stalls);
  const Portion* stall = dominant_stall(counters.stalls);
  text_or_null(json, "dominant_stall", stall != nullptr ? stall->id : "");
  write_fractions(json, "instruction_mix", counters.instruction_mix);
  write_objects(json, "first_level", counters.memory.first_level,
                [&](const FirstLevelRow& row) { write_access(json, row); });
  write_objects(json, "sections", counters.sections,
                [&](const SectionValues& section) { write_section(json, section); });
  write_objects(json, "readings", counters.metrics, [&](const MetricReading& reading) {
    write_reading(json, reading);
    text_or_null(json, "collection", reading.value ? to_string(reading.collection) : "");
  });
}

void write_live(JsonWriter& json, const LiveCounters& live) {
  const auto write_all = [&](double Estimate::* part) {
    for (const LiveField& field : kLiveFields) {
      const LiveCounters::Value& estimate = live.*field.value;
      json.field(field.key, estimate ? Figure((*estimate).*part) : std::nullopt);
    }
  };
  write_all(&Estimate::value);
  json.key("uncertainty").object([&] { write_all(&Estimate::uncertainty); });
  json.field("sampled_launches", live.launches);
  text_or_null(json, "absent_reason", live.absent_reason);
}

void write_costs(JsonWriter& json, const SourceCosts& costs) {
  json.field("samples", costs.samples);
  json.field("blamed_samples", costs.blamed_samples);
  write_fractions(json, "blamed_stalls", costs.blamed_stalls);
  json.field("executed", costs.executed);
  json.field("threads_executed", costs.threads_executed);
  json.field("global_sectors", costs.global_sectors);
  json.field("ideal_global_sectors", costs.ideal_global_sectors);
  json.field("excess_global_sectors", costs.excess_global_sectors);
  json.field("local_sectors", costs.local_sectors);
  json.field("shared_wavefronts", costs.shared_wavefronts);
  json.field("ideal_shared_wavefronts", costs.ideal_shared_wavefronts);
  json.field("excess_shared_wavefronts", costs.excess_shared_wavefronts);
}

void write_place(JsonWriter& json, const SourceView& source, std::optional<uint32_t> position) {
  const SourceView::Line* line = position ? &source.lines[*position] : nullptr;
  text_or_null(json, "file", line != nullptr ? source.files[line->file].path : "");
  json.field("line", line != nullptr ? std::optional(line->number) : std::nullopt);
}

void write_source(JsonWriter& json, const SourceView& source) {
  write_objects(json, "lines", source.hottest_lines, [&](uint32_t position) {
    write_place(json, source, position);
    text_or_null(json, "text", source.text(source.lines[position]));
    write_costs(json, source.lines[position].costs);
  });
  const std::span hottest(source.hottest_instructions);
  write_objects(json, "instructions", hottest.first(std::min(hottest.size(), kHottestInstructions)),
                [&](uint32_t position) {
                  const SourceView::Code& code = source.instructions[position];
                  text_or_null(json, "function", code.function);
                  json.field("offset", code.offset);
                  text_or_null(json, "sass", code.sass);
                  write_place(json, source, code.line);
                  write_costs(json, code.costs);
                });
}

}  // namespace

void write_kernel_details(JsonWriter& json, const KernelDetails& details) {
  const bool classed = details.counters && details.counters->bound != Bound::unknown;
  text_or_null(json, "bound", classed ? to_string(details.counters->bound) : "");
  text_or_null(json, "bound_reason", classed ? details.counters->bound_reason : "");
  json.field("profiled_fraction", details.profiled_fraction);
  json.field("counters_shape", details.counters ? std::optional(details.leading_shape) : std::nullopt);
  json.key("live");
  details.live ? json.object([&] { write_live(json, *details.live); }) : json.null();
  json.key("counters");
  details.counters ? json.object([&] { write_counters(json, *details.counters); }) : json.null();
  json.key("source");
  details.source ? json.object([&] { write_source(json, *details.source); }) : json.null();
  text_or_null(json, "source_note", details.source_note);
}

}  // namespace kerf
