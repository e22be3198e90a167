#include "analyze/kernel/derive/derive.h"
#include "analyze/kernel/figures.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

struct Access {
  MemorySpace space;
  std::string_view operation;  // as metrics spell it
  std::string_view id;
  std::string_view label;
};
constexpr Access kAccesses[] = {
    {MemorySpace::global, "ld", "global_load", "Global load"},
    {MemorySpace::global, "st", "global_store", "Global store"},
    {MemorySpace::global, "atom", "global_atomic", "Global atomic"},
    {MemorySpace::global, "red", "global_reduction", "Global reduction"},
    {MemorySpace::local, "ld", "local_load", "Local load"},
    {MemorySpace::local, "st", "local_store", "Local store"},
    {MemorySpace::shared, "ld", "shared_load", "Shared load"},
    {MemorySpace::shared, "st", "shared_store", "Shared store"},
    {MemorySpace::shared, "atom", "shared_atomic", "Shared atomic"},
    {MemorySpace::surface, "ld", "surface_load", "Surface load"},
    {MemorySpace::surface, "st", "surface_store", "Surface store"},
    {MemorySpace::texture, "", "texture", "Texture"},
};

FirstLevelRow first_level_row(const Readings& readings, const Access& access) {
  FirstLevelRow row{std::string(access.id), std::string(access.label), access.space};
  const std::string kind = access.operation.empty() ? std::string(to_string(access.space))
                                                    : formatted("{}_op_{}", to_string(access.space), access.operation);
  row.needed_bytes = readings.value(formatted("smsp__sass_data_bytes_mem_{}.sum", kind));
  if (access.space == MemorySpace::shared) {
    row.requests = readings.first({formatted("smsp__sass_inst_executed_op_shared_{}.sum", access.operation),
                                   formatted("smsp__inst_executed_op_shared_{}.sum", access.operation)});
    // The wavefronts of loads include those of matrix loads, which are counted as instructions of their own.
    if (access.operation == "ld") {
      row.requests = plus(row.requests, readings.value("smsp__inst_executed_op_ldsm.sum").value_or(0));
    }
    row.wavefronts = readings.value(formatted("l1tex__data_pipe_lsu_wavefronts_mem_{}.sum", kind));
    row.wavefronts_per_request = ratio(row.wavefronts, row.requests);
    row.bank_conflicts = readings.value(formatted("l1tex__data_bank_conflicts_pipe_lsu_mem_{}.sum", kind));
    return row;
  }
  const bool textured = access.space == MemorySpace::surface || access.space == MemorySpace::texture;
  const std::string path = formatted("pipe_{}_mem_{}", textured ? "tex" : "lsu", kind);
  row.requests = readings.value(formatted("l1tex__t_requests_{}.sum", path));
  row.sectors = either(readings.value(formatted("l1tex__t_sectors_{}.sum", path)),
                       ratio(readings.value(formatted("l1tex__t_bytes_{}.sum", path)), kSectorBytes));
  row.sectors_per_request = either(ratio(row.sectors, row.requests),
                                   readings.value(formatted("l1tex__average_t_sectors_per_request_{}.ratio", path)));
  row.bytes = times(row.sectors, kSectorBytes);
  row.hit_rate = either(fraction_of(readings.value(formatted("l1tex__t_sectors_{}_lookup_hit.sum", path)), row.sectors),
                        readings.fraction(formatted("l1tex__t_sector_{}_hit_rate.pct", path)));
  return row;
}

// Over the rows of one space that read, or that write. Atomics count as writes.
Figure flow(const MemoryTraffic& memory, MemorySpace space, bool reading, Figure FirstLevelRow::* figure) {
  Figure total;
  for (const Access& access : kAccesses) {
    const FirstLevelRow* row = memory.row(access.id);
    const bool reads = access.operation == "ld" || access.operation.empty();
    if (access.space == space && reads == reading && row != nullptr && row->*figure) {
      total = total.value_or(0) + *(row->*figure);
    }
  }
  return total;
}

Figure bytes_of(const Readings& readings, std::string_view bytes, std::string_view sectors) {
  return either(readings.value(bytes), times(readings.value(sectors), kSectorBytes));
}

}  // namespace

MemoryTraffic derive_memory(const Readings& readings, Figure duration_ns) {
  MemoryTraffic memory;
  for (const Access& access : kAccesses) {
    FirstLevelRow row = first_level_row(readings, access);
    if (row.requests || row.sectors || row.sectors_per_request || row.wavefronts || row.bank_conflicts) {
      memory.first_level.push_back(std::move(row));
    }
  }
  const Figure seconds = times(duration_ns, 1e-9);
  const auto link = [&](MemoryNode from, MemoryNode to, Figure requests, Figure bytes) {
    if (requests || bytes) memory.links.push_back({from, to, requests, bytes, ratio(bytes, seconds)});
  };

  constexpr std::pair<MemorySpace, MemoryNode> kSpaces[] = {{MemorySpace::global, MemoryNode::global},
                                                            {MemorySpace::local, MemoryNode::local},
                                                            {MemorySpace::texture, MemoryNode::texture},
                                                            {MemorySpace::surface, MemoryNode::surface},
                                                            {MemorySpace::shared, MemoryNode::shared}};
  memory.l1.read_bytes = memory.l1.write_bytes = 0;
  for (const auto& [space, node] : kSpaces) {
    link(node, MemoryNode::kernel, flow(memory, space, true, &FirstLevelRow::requests), {});
    link(MemoryNode::kernel, node, flow(memory, space, false, &FirstLevelRow::requests), {});
    if (space == MemorySpace::shared) continue;
    const Figure read = flow(memory, space, true, &FirstLevelRow::bytes);
    const Figure written = flow(memory, space, false, &FirstLevelRow::bytes);
    link(MemoryNode::l1, node, {}, read);
    link(node, MemoryNode::l1, {}, written);
    memory.l1.read_bytes = plus(memory.l1.read_bytes, read);
    if (space != MemorySpace::texture) memory.l1.write_bytes = plus(memory.l1.write_bytes, written);
  }
  memory.l1.bytes_per_s = ratio(plus(memory.l1.read_bytes, memory.l1.write_bytes), seconds);
  if (readings.value("l1tex__t_sectors.sum") != 0.0) {
    memory.l1.hit_rate = readings.fraction("l1tex__t_sector_hit_rate.pct");
  }

  memory.l2.read_bytes =
      bytes_of(readings, "l1tex__m_xbar2l1tex_read_bytes.sum", "lts__t_sectors_srcunit_tex_op_read.sum");
  memory.l2.write_bytes =
      bytes_of(readings, "l1tex__m_l1tex2xbar_write_bytes.sum", "lts__t_sectors_srcunit_tex_op_write.sum");
  memory.l2.bytes_per_s = ratio(plus(memory.l2.read_bytes, memory.l2.write_bytes), seconds);
  memory.l2.hit_rate = readings.fraction("lts__t_sector_hit_rate.pct");
  link(MemoryNode::l2, MemoryNode::l1, {}, memory.l2.read_bytes);
  link(MemoryNode::l1, MemoryNode::l2, {}, memory.l2.write_bytes);

  memory.dram.read_bytes = either(readings.value("dram__bytes_read.sum"),
                                  bytes_of(readings, "dram__bytes_op_read.sum", "dram__sectors_read.sum"));
  memory.dram.write_bytes = either(readings.value("dram__bytes_write.sum"),
                                   bytes_of(readings, "dram__bytes_op_write.sum", "dram__sectors_write.sum"));
  const Figure dram_bytes =
      either(plus(memory.dram.read_bytes, memory.dram.write_bytes), readings.value("dram__bytes.sum"));
  memory.dram.bytes_per_s = either(ratio(dram_bytes, seconds), readings.value("dram__bytes.sum.per_second"));
  link(MemoryNode::dram, MemoryNode::l2, {}, memory.dram.read_bytes);
  link(MemoryNode::l2, MemoryNode::dram, {}, memory.dram.write_bytes);

  memory.async_copy_bytes = readings.value("smsp__sass_data_bytes_mem_global_op_ldgsts.sum");
  memory.tma_read_bytes = readings.value("l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum");
  memory.tma_write_bytes = readings.value("l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum");
  memory.l1_wavefronts = readings.value("l1tex__data_pipe_lsu_wavefronts.sum");
  memory.shared_wavefronts = readings.value("l1tex__data_pipe_lsu_wavefronts_mem_shared.sum");
  memory.atomic_unit = readings.fraction("lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed");
  memory.busiest_atomic_unit = readings.fraction("lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed");
  return memory;
}

}  // namespace kerf
