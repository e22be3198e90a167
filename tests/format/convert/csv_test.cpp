#include <gmock/gmock.h>

#include "format/convert/csv/metric_names.h"
#include "format/convert/csv/numbers.h"
#include "format/convert/csv/reader.h"
#include "support/error.h"
#include "support/text/formatted.h"
#include "tests/format/convert/files.h"

namespace kerf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Rows = std::vector<std::vector<std::string>>;

std::string csv(const Rows& rows, char delimiter = ',', bool quote_all = true) {
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const bool quote = quote_all || row[i].find_first_of(std::string{delimiter, '"', '\n'}) != std::string::npos;
      std::string cell;
      for (const char c : row[i]) cell.append(c == '"' ? 2 : 1, c);
      text += (i == 0 ? "" : std::string(1, delimiter)) + (quote ? '"' + cell + '"' : cell);
    }
    text += '\n';
  }
  return text;
}

// Two launches, with the numbers written as given.
Rows details(const std::string& duration = "1,234.56", const std::string& count = "1,204,224",
             const std::string& small_count = "1,204", const std::string& share = "61.84",
             const std::string& shared = "32.77") {
  Rows rows = {{"ID", "Process ID", "Process Name", "Host Name", "Kernel Name", "Context", "Stream", "Block Size",
                "Grid Size", "Device", "CC", "Section Name", "Metric Name", "Metric Unit", "Metric Value",
                "Rule Description"}};
  for (const char* id : {"0", "1"}) {
    for (const std::vector<std::string>& metric :
         Rows{{"Duration", "usecond", duration},
              {"Executed Instructions", "inst", *id == '0' ? count : small_count},
              {"Memory Throughput", "%", share},
              {"Memory Throughput", "Gbyte/s", "2"},
              {"Static Shared Memory Per Block", "Kbyte/block", shared},
              {"lts__t_sectors.sum", "sector", "n/a"},
              {"", "", "", "Advice; with \"quotes\",\nand two lines"}}) {
      rows.push_back({id, "4100", "app", "127.0.0.1", "void blur<4, 2>(float *, int)", "1", "7", "(256, 1, 1)",
                      "(64, 2, 1)", "0", "8.0", "Section"});
      rows.back().insert(rows.back().end(), metric.begin(), metric.end());
    }
  }
  return rows;
}

Rows raw(const std::string& unit, const std::string& first, const std::string& second, const std::string& count = "7") {
  return {{"ID", "Kernel Name", "gpu__time_duration.sum", "smsp__inst_executed.sum"},
          {"", "", unit, "inst"},
          {"0", "blur", first, count},
          {"1", "blur", second, count}};
}

TEST(NcuImport, ReadsDetails) {
  const Report report = open_bytes(csv(details()));
  EXPECT_TRUE(report.whole());
  EXPECT_EQ(report.recordings.begin()->coverage, (Coverage{.timeline = false, .kernels = true}));
  ASSERT_EQ(report.kernels.size(), 2);
  EXPECT_EQ(report.kernels[0].duration_ns, 1'234'560);
  const KernelSite& site = report.kernels.site(0);
  EXPECT_EQ(site.grid, (Dim3{64, 2, 1}));
  EXPECT_EQ(site.static_shared_bytes, 32768U);
  EXPECT_FALSE(site.dynamic_shared_bytes);
  EXPECT_FALSE(site.registers);
  EXPECT_EQ(report.devices.begin()->compute_major, 8U);
  EXPECT_EQ(metric_value(report, 0, "smsp__inst_executed.sum"), 1'204'224);
  EXPECT_EQ(metric_value(report, 1, "smsp__inst_executed.sum"), 1204);
  EXPECT_EQ(metric_value(report, 0, "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"), 61.84);
  EXPECT_EQ(metric_value(report, 0, "dram__bytes.sum.per_second"), 2e9);
  EXPECT_EQ(metric_value(report, 0, "lts__t_sectors.sum"), std::nullopt);
  EXPECT_EQ(report.profiles[0].missing.size(), 1);
  EXPECT_EQ(report.profiles[0].values[0].collection, Collection::imported);
  EXPECT_EQ(diagnostic_count(report, "import-skipped"), 2);
}

TEST(NcuImport, GivesTheSameHoweverItWasSaved) {
  const std::string clean = csv(details());
  const Rows german = details("1.234,56", "1.204.224", "1.204", "61,84", "32,77");
  Rows sorted = details();
  std::reverse(sorted.begin() + 1, sorted.end());
  Rows one_cell;
  const std::string flat = replaced(clean, "\nand", " and");
  for (size_t at = 0, end = 0; (end = flat.find('\n', at)) != std::string::npos; at = end + 1) {
    one_cell.push_back({flat.substr(at, end - at)});
  }
  std::string little = "\xff\xfe";
  std::string big;
  for (const char c : replaced(clean, "\n", "\r\n")) (little += c) += '\0', (big += '\0') += c;

  const std::pair<const char*, std::string> variants[] = {
      {"output", "{\"a\": \"stray \" quote\n==PROF== Connected\n" + clean + "done, \"nearly\n==PROF== Disconnected\n"},
      {"output without a line break", "done" + clean},
      {"labels with names", replaced(clean, "Duration", "Duration (gpu__time_duration.sum)")},
      {"much output", std::string(200'000, '.') + "\n" + clean},
      {"mark", "\xef\xbb\xbf" + clean},
      {"return alone", replaced(clean, "\n", "\r")},
      {"UTF-16", little},
      {"UTF-16, big and unmarked", big},
      {"gzip", gzipped(clean)},
      {"German", csv(german)},
      {"German spreadsheet", "sep=;\n" + replaced(csv(german, ';', false), ";8.0;", ";8;") + ";;;;\n"},
      {"French", csv(details("1\u202f234,56", "1\u00a0204\u00a0224", "1 204", "61,84\u00a0%", "32,77"), ';', false)},
      {"Swiss", csv(details("1'234.56", "1'204'224", "1'204"), '\t', false)},
      {"Indian", csv(details("1,234.56", "12,04,224"))},
      {"dots for both", csv(details("1234.560000", "1.204.224", "1.204"))},
      {"no separators", csv(details("1234.56", "1204224", "1204"), ',', false)},
      {"sorted", csv(sorted)},
      {"one cell a row", csv(one_cell, ';', false)},
      {"no-break spaces", replaced(clean, "Memory Throughput", "Memory\u00a0 Throughput\u00a0")},
      {"capitals", replaced(replaced(clean, "Kernel Name", "KERNEL_NAME"), "usecond", "USECOND")},
  };
  const std::vector<std::string> expected = contents(open_bytes(clean));
  for (const auto& [name, text] : variants) {
    SCOPED_TRACE(name);
    const Report report = open_bytes(text);
    EXPECT_EQ(contents(report), expected);
    EXPECT_TRUE(report.whole());
  }
}

TEST(NcuImport, ReadsTheRawLayoutHoweverItsColumnsWereEdited) {
  const Rows clean = raw("us", "1.5", "2.5");
  Rows indexed = clean;
  for (size_t i = 0; i < indexed.size(); ++i)
    indexed[i].insert(indexed[i].begin(), i == 0 ? "" : std::to_string(i - 1));
  const Rows titled = {
      {"ID", "Function Name", "gpu__time_duration.avg [us]", "smsp__inst_executed.sum [inst]"}, clean[2], clean[3]};
  for (const Rows& rows : {indexed, titled})
    EXPECT_EQ(contents(open_bytes(csv(rows))), contents(open_bytes(csv(clean))));
}

TEST(NcuImport, KeepsAlikeLaunchesApartWithoutTheirIds) {
  Rows rows = details();
  for (auto& row : rows) row.erase(row.begin());
  EXPECT_EQ(contents(open_bytes(csv(rows))), contents(open_bytes(csv(details()))));
}

TEST(NcuImport, LeavesOutAValueWhoseUnitCannotBeRead) {
  for (const char* unit : {"Gbyte./s", "Gbyte/s.", "Xbyte/s"}) {
    const Report report = open_bytes(replaced(csv(details()), "Memory Throughput\",\"Gbyte/s",
                                              formatted("dram__bytes.sum.per_second\",\"{}", unit)));
    EXPECT_EQ(metric_value(report, 0, "dram__bytes.sum.per_second"), std::nullopt) << unit;
    EXPECT_EQ(diagnostic_count(report, "import-unreadable"), 2) << unit;
  }
}

TEST(NcuImport, SettlesADoubtfulNumberOrNamesIt) {
  const auto first_ns = [](const Rows& rows) { return open_bytes(csv(rows)).kernels[0].duration_ns; };
  EXPECT_EQ(first_ns(raw("ns", "1.204", "900")), 1204);
  EXPECT_EQ(first_ns(raw("ns", "2,000", "900")), 2000);
  EXPECT_EQ(first_ns(raw("us", "1.204", "35.5")), 1204);
  EXPECT_EQ(first_ns(raw("us", "1.204", "35,5")), 1'204'000);
  EXPECT_EQ(first_ns(raw("us", "1,204", "35", "1,204,224")), 1'204'000);
  EXPECT_EQ(first_ns(raw("us", "1.204", "35.5", "1.204.224")), 1204);
  EXPECT_EQ(first_ns(raw("us", "0.204", "35")), 204);
  EXPECT_THAT(
      refusal(csv(raw("us", "35", "1.204"))),
      AllOf(HasSubstr("line 4"), HasSubstr("\"1.204\""), HasSubstr("gpu__time_duration.sum"), HasSubstr("ambiguous")));
}

TEST(CsvNumbers, RejectWhatIsNoNumber) {
  for (const char* text : {"", "-", "n/a", "1,2,3", "12.5.2024", "1.2,3.4", "1e999", "0x10", "08. Jun", "1;2"}) {
    EXPECT_FALSE(convert::NumberReader().read(text, 0, 1)) << text;
  }
  EXPECT_EQ(convert::NumberReader().read("1,074E+09", 0, 1)->value, 1.074e9);
}

TEST(NcuUnits, BecomeBaseUnits) {
  const std::tuple<const char*, const char*, double> cases[] = {{"Mbyte", "byte", 1e6},
                                                                {"msecond", "ns", 1e6},
                                                                {"s", "ns", 1e9},
                                                                {"Ghz", "cycle/s", 1e9},
                                                                {"cycle/nsecond", "cycle/s", 1e9},
                                                                {"Tbyte/second", "byte/s", 1e12},
                                                                {"inst/cycle", "inst/cycle", 1},
                                                                {"KiB", "byte", 1024},
                                                                {"SM", "SM", 1},
                                                                {"thread", "thread", 1},
                                                                {"", "", 1}};
  for (const auto& [written, name, factor] : cases) {
    EXPECT_EQ(convert::base_unit(written).name, name) << written;
    EXPECT_EQ(convert::base_unit(written).factor, factor) << written;
  }
}

TEST(NcuImport, ReadsTheRawLayoutOf2019) {
  const Report report =
      open_bytes(csv({{"ID", "Kernel Name", "device__attribute_display_name", "device__attribute_multiprocessor_count",
                       "gpu__time_duration", "inst_executed", "launch__block_size"},
                      {"", "", "", "", "nsecond", "inst", ""},
                      {"0", "add", "Test GPU", "20.00", "2,720.00", "32.00; 4.00", "1,024.00"}}));
  EXPECT_EQ(report.kernels[0].duration_ns, 2720);
  EXPECT_EQ(report.kernels.site(0).block.count(), 1024);
  EXPECT_FALSE(report.kernels.site(0).grid.known());
  EXPECT_EQ(report.devices.begin()->name, "Test GPU");
  EXPECT_EQ(report.devices.begin()->sm_count, 20U);
  EXPECT_EQ(diagnostic_count(report, "import-skipped"), 1);
}

TEST(NcuImport, ASummaryKeepsItsTotal) {
  const auto summary = [](const std::string& invocations) {
    return csv(
        {{"Process ID", "Kernel Name", "Invocations", "Metric Name", "Metric Unit", "Minimum", "Maximum", "Average"},
         {"1", "blur", invocations, "Duration", "ns", "1.00", "99.00", "10.33"}});
  };
  const Report report = open_bytes(summary("1,000"));
  EXPECT_EQ(report.kernels.size(), 1000);
  EXPECT_EQ(kernel_time_ns(report), 10'330);
  EXPECT_TRUE(diagnostic_count(report, "import-summary"));
  EXPECT_THAT(refusal(summary("99,000,000,000")), HasSubstr("to 1,000,000"));
}

TEST(NcuImport, KeepsJoinedRunsApartButNotRepeatedHeaders) {
  const Rows rows = details();
  EXPECT_EQ(open_bytes(csv(rows) + csv(rows)).kernels.size(), 4);
  Rows paged = rows;
  paged.insert(paged.begin() + 4, rows[0]);
  EXPECT_EQ(contents(open_bytes(csv(paged))), contents(open_bytes(csv(rows))));
}

TEST(NcuImport, SaysWhatIsMissing) {
  const Report untimed = open_bytes(csv(raw("us", "n/a", "#VALUE!")));
  EXPECT_EQ(untimed.kernels.site(0).timing, Timing::untimed);
  EXPECT_EQ(diagnostic_count(untimed, "import-untimed"), 2);
  EXPECT_EQ(diagnostic_count(untimed, "import-unreadable"), 1);

  const std::string text = csv(raw("ns", "100", "200", "12345"));
  for (size_t missing = 2; missing < 22; ++missing) {
    const Report cut = open_bytes(text.substr(0, text.size() - missing));
    EXPECT_EQ(cut.integrity(), Integrity::truncated) << missing;
    EXPECT_EQ(kernel_time_ns(cut), 100) << missing;
  }
  const Report shifted = open_bytes(text + "2,blur,35,5,7\n");
  EXPECT_EQ(shifted.kernels.size(), 2);
  EXPECT_FALSE(shifted.whole());
}

TEST(CsvImport, RefusesWithTheCause) {
  EXPECT_THAT(refusal(csv(raw("", "100", "200"))), HasSubstr("which is not a time unit"));
  EXPECT_THAT(refusal(csv({details()[0]})), HasSubstr("no whole row"));
  EXPECT_THAT(refusal("==ERROR== ERR_NVGPUCTRPERM - no permission\n"), HasSubstr("refused access"));
  EXPECT_THAT(refusal("\"Type\",\"Time(%)\",\"Time\",\"Calls\",\"Name\"\n"), HasSubstr("--print-gpu-trace"));
  EXPECT_THAT(refusal("a,b\n1,2\n"), HasSubstr("not a Kerf report"));
  EXPECT_THAT(refusal(std::string(convert::kMaxCsvLineBytes + 1, 'x')), HasSubstr("16 MiB"));
}

const Rows kNvprof = {
    {"Start", "Duration", "Grid X", "Grid Y", "Grid Z", "Block X", "Block Y", "Block Z", "Registers Per Thread",
     "Static SMem", "Size", "SrcMemType", "DstMemType", "Device", "Context", "Stream", "Name"},
    {"ms", "us", "", "", "", "", "", "", "", "KB", "MB"},
    {"245.729104", "1.088", "", "", "", "", "", "", "", "", "1.5", "Pinned", "Device", "Test GPU (1)", "1", "7",
     "[CUDA memcpy HtoD]"},
    {"245.731", "0.5", "", "", "", "", "", "", "", "", "1", "Device", "", "Test GPU (1)", "1", "7", "[CUDA memset]"},
    {"245.74", "9.5", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "cudaLaunchKernel (add(int) [123])"},
    {"245.767824", "3.264", "2", "1", "1", "1024", "1", "1", "8", "4.5", "", "", "", "Test GPU (1)", "1", "7",
     "add(int) [123]"},
    {"246", "2", "", "", "", "", "", "", "", "", "", "", "", "Test GPU (1)", "", "",
     "[Unified Memory GPU page faults]"}};

TEST(NvprofImport, KeepsWorkThatHasNoDuration) {
  const Report report =
      open_bytes("Start,Duration,Grid X,Device,Name\nus,us,,,\n1,2,1,GPU (0),timed\n5,,1,GPU (0),untimed\n");
  ASSERT_EQ(report.kernels.size(), 2);
  EXPECT_EQ(report.kernels.site(1).timing, Timing::untimed);
}

TEST(NvprofImport, ReadsATrace) {
  const Report report = open_bytes("==77== Profiling application: ./add 3\n==77== Profiling result:\n" + csv(kNvprof));
  EXPECT_EQ(report.recordings.begin()->pid, 77U);
  EXPECT_TRUE(report.recordings.begin()->coverage.timeline);
  ASSERT_EQ(report.kernels.size(), 1);
  EXPECT_EQ(report.kernels[0].start_ns, 245'767'824);
  EXPECT_EQ(report.kernels[0].duration_ns, 3264);
  EXPECT_EQ(report.kernels[0].correlation, 123);
  EXPECT_EQ(report.strings[report.kernels.site(0).name], "add(int)");
  EXPECT_EQ(report.kernels.site(0).static_shared_bytes, 4608U);
  EXPECT_EQ(report.copies.site(0).bytes, 3U << 19);
  EXPECT_EQ(report.copies.site(0).source, MemoryKind::pinned);
  EXPECT_EQ(report.memsets.size(), 1);
  EXPECT_EQ(report.strings[report.calls.site(0).name], "cudaLaunchKernel");
  EXPECT_EQ(report.devices.begin()->name, "Test GPU");
  EXPECT_EQ(report.devices.begin()->ordinal, 1);
  EXPECT_EQ(diagnostic_count(report, "import-skipped"), 1);

  const std::string resaved = "\"==77== Profiling result:\";;\n" + replaced(csv(kNvprof, ';', false), ".", ",");
  EXPECT_EQ(contents(open_bytes(resaved)), contents(report));
  Rows unitless = kNvprof;
  unitless.erase(unitless.begin() + 1);
  EXPECT_THAT(refusal(csv(unitless)), HasSubstr("row of units"));
}

}  // namespace
}  // namespace kerf::test
