// FLOP/s and bytes per second against the GPU's peak.
#include <cmath>

#include "analyze/tables/labels.h"
#include "analyze/tables/tables.h"

namespace kerf {
namespace {

std::optional<double> per_second(double amount, const Throughput& row) {
  return row.time_ns > 0 ? std::optional(amount * 1e9 / row.time_ns) : std::nullopt;
}

}  // namespace

DataTable throughput_table(const TableSource& source) {
  DataTable table("Throughput", "row", "rows");
  const auto row = table.set_rows(timeline_of(source.analysis).throughput);
  row.add("level", "Of", DataUnit::text, &Throughput::level);
  row.add("name", "Name", DataUnit::name, &Throughput::name);
  row.add("shapes", "Shapes", DataUnit::name, &Throughput::shapes).unless_empty();
  row.add("type", "Type", DataUnit::text, &Throughput::type).unless_empty();
  row.add("calls", "Calls", DataUnit::number, &Throughput::calls);
  row.add("time_ns", "Time", DataUnit::ns, [](const Throughput& r) -> int64_t { return std::llround(r.time_ns); })
      .help("Per step: of their kernels, or the whole step's wall time");
  row.add("flop", "FLOP", DataUnit::number, &Throughput::flop);
  row.add("flop_per_s", "TFLOP/s", DataUnit::number, [](const Throughput& r) { return per_second(r.flop, r); })
      .shown_as([](const Throughput& r) -> Cell {
        return r.time_ns > 0 ? format_number(r.flop / r.time_ns / 1e3) : kAbsentText;
      });
  row.add("peak_flop_share", "Of peak", DataUnit::share, [](const Throughput& r) {
    return r.least_ns && r.time_ns > 0 ? std::optional(*r.least_ns / r.time_ns) : std::nullopt;
  });
  row.add("bytes", "Bytes", DataUnit::bytes, &Throughput::bytes);
  row.add("bytes_per_s", "Minimum traffic", DataUnit::bytes_per_s,
          [](const Throughput& r) { return per_second(r.bytes, r); })
      .help("With each input read once and each output written once");
  row.add("peak_bytes_share", "Of peak", DataUnit::share, [](const Throughput& r) {
    return r.peak_bytes_per_s ? per_second(r.bytes / *r.peak_bytes_per_s, r) : std::nullopt;
  });
  table.view = {"level",           "name",        spare("shapes"),          "time_ns", "flop_per_s",
                "peak_flop_share", "bytes_per_s", spare("peak_bytes_share")};
  return table;
}

}  // namespace kerf
