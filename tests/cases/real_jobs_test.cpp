// Real captures with stacks, of the jobs in testdata/workloads/. The line of a job's fault is marked FAULT.
#include <gmock/gmock.h>

#include <set>

#include "tests/cases/tools.h"

namespace kerf::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Json job(const std::string& name) { return analyzed({testdata(name + ".kerf")}).json; }
double step_ns(const Json& report) { return report["steps"].at(0)["steady"]["median_ns"].number(); }

const Json& top_line(const Json& report, const char* key) {
  return *std::ranges::max_element(report["lines"].items(), {}, [key](const Json& line) { return line[key].number(); });
}

std::set<std::string> warnings(const Json& report) {
  std::set<std::string> rules;
  for (const Json& finding : report["findings"].items()) {
    if (finding["severity"].text() == "warning") rules.insert(finding["rule"].text());
  }
  return rules;
}

struct Fault {
  const char* job;
  const char* rule;
  const char* source = "FAULT";
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.job; }  // NOLINT(readability-identifier-naming)

class FaultyJob : public testing::TestWithParam<Fault> {};

TEST_P(FaultyJob, IsToldItsFaultItsLineAndWhatTheFixSaved) {
  const auto [name, rule, source] = GetParam();
  const Json faulty = job(name);
  const Json fixed = job(name + std::string("-fixed"));
  // `optimizer` is bound by its launches too, before and after.
  const Json& first = faulty["findings"].at(rule == std::string("unfused-optimizer") ? 1 : 0);
  EXPECT_EQ(first["rule"].text(), rule);
  EXPECT_THAT(first["host_source"]["text"].text(), HasSubstr(source));
  EXPECT_THAT(warnings(fixed), Not(testing::Contains(rule)));
  const double ratio = first["saving_per_step_ns"].number() / (step_ns(faulty) - step_ns(fixed));
  EXPECT_GT(ratio, 0.5);
  EXPECT_LT(ratio, 2);
}

INSTANTIATE_TEST_SUITE_P(
    RealJobs, FaultyJob,
    testing::Values(Fault{"frameworks/loader", "input-bound"}, Fault{"frameworks/optimizer", "unfused-optimizer"},
                    Fault{"frameworks/precision", "no-tensor-cores"}, Fault{"frameworks/layout", "layout-conversion"},
                    Fault{"frameworks/logging", "excessive-sync"}, Fault{"frameworks/decode", "launch-bound", "x"},
                    Fault{"libraries/bert", "no-tensor-cores"}, Fault{"libraries/gpt2", "unfused-attention"},
                    Fault{"libraries/options", "fusable-elementwise", "cupy."}));

TEST(RealJobs, HealthyOnesGetNoWarningAndHaveLostNothing) {
  for (const char* name : {"frameworks/compiled", "frameworks/jax", "libraries/vit", "libraries/flax"}) {
    EXPECT_THAT(warnings(job(name)), IsEmpty()) << name;
    EXPECT_EQ(run({tool("kerf-analyze"), testdata(name + std::string(".kerf"))}).err, "") << name;
  }
}

TEST(RealJobs, HaveTheStepsThatTheyPrinted) {
  const std::pair<const char*, double> printed_ms[] = {
      {"frameworks/loader", 49.058},    {"frameworks/loader-fixed", 11.130},
      {"frameworks/optimizer", 36.376}, {"frameworks/optimizer-fixed", 23.240},
      {"frameworks/precision", 108.19}, {"frameworks/precision-fixed", 13.651},
      {"frameworks/layout", 69.038},    {"frameworks/layout-fixed", 32.110},
      {"frameworks/logging", 61.974},   {"frameworks/logging-fixed", 57.364},
      {"frameworks/decode", 1.575},     {"frameworks/decode-fixed", 0.599},
      {"frameworks/compiled", 9.174},   {"frameworks/jax", 2.891},
      {"libraries/bert", 83.511},       {"libraries/gpt2", 132.315},
      {"libraries/llama", 50.008},      {"libraries/vit", 86.821},
      {"libraries/options", 9.741},     {"libraries/flax", 20.331}};
  for (const auto& [name, ms] : printed_ms) {
    const Json report = job(name);
    ASSERT_EQ(report["steps"].size(), 1) << name;
    EXPECT_NEAR(step_ns(report) / 1e6, ms, 0.03 * ms) << name;
    const int64_t count = std::string_view(name).starts_with("frameworks") ? 40 : 30;
    EXPECT_THAT(count - report["steps"].at(0)["steady"]["count"].integer(),
                testing::AllOf(testing::Ge(0), testing::Le(3)))
        << name;
  }
}

TEST(RealJobs, TheirTopLinesAreTheMarkedOnes) {
  EXPECT_EQ(top_line(job("frameworks/precision"), "gpu_ns")["text"].text(), "loss.backward()");
  EXPECT_THAT(top_line(job("frameworks/loader"), "idle_ns")["text"].text(), HasSubstr("FAULT"));
  EXPECT_THAT(top_line(job("frameworks/logging"), "wait_ns")["text"].text(), HasSubstr("FAULT"));
  EXPECT_THAT(top_line(job("frameworks/jax"), "gpu_ns")["text"].text(), HasSubstr("advance(state[0])"));
  const Json graphed = job("frameworks/decode-fixed");
  std::set<std::string> functions;
  for (const Json& line : graphed["lines"].items()) {
    if (line["launches"].number() > 0) functions.insert(line["function"].text());
  }
  EXPECT_THAT(functions, testing::ElementsAre("decode.<locals>.layer"));
}

TEST(RealJobs, ACompiledBackwardPassHasTheUsersLine) {
  const Json report = job("frameworks/compiled");
  EXPECT_EQ(top_line(report, "gpu_ns")["function"].text(), "compiled.<locals>.step");
  EXPECT_EQ(top_line(report, "gpu_ns")["launches"].number(), 53);
}

TEST(RealJobs, AGapInsideALibrarysCallNamesItsFunction) {
  const Json first = job("libraries/llama")["findings"].at(0);
  EXPECT_THAT(first["message"].text(), HasSubstr("of that in sdpa_attention_forward"));
  EXPECT_THAT(first["host_source"]["text"].text(), HasSubstr("FAULT"));
}

TEST(RealJobs, EachHostFaultHasItsNativeLine) {
  const Json findings = job("host-faults-lines")["findings"];
  for (const auto& [rule, line] : {std::pair("pageable-transfer", 30),
                                   {"excessive-sync", 37},
                                   {"allocation-in-loop", 45},
                                   {"small-transfers", 58}}) {
    const Json& source = findings.find("rule", rule)["host_source"];
    EXPECT_THAT(source["file"].text(), testing::EndsWith("host_faults.cu"));
    EXPECT_EQ(source["line"].integer(), line) << rule;
  }
}

TEST(RealJobs, OperatorsTieBackwardKernelsToForwardLines) {
  const Json report = job("gpt-operators");
  double untied_ns = 0;
  for (const Json& line : report["lines"].items()) {
    if (line["text"].is_null() || line["text"].text().find("backward") != std::string::npos)
      untied_ns += line["gpu_ns"].number();
  }
  const double backward_ns = report["breakdown"].find("range_path", "step/backward")["gpu_ns"].number();
  EXPECT_LT(untied_ns, 0.05 * backward_ns);
  EXPECT_THAT(report["findings"].at(0)["message"].text(), Not(HasSubstr("Recording operators")));
}

TEST(RealJobs, CountersReachTheKernelsOfAGraph) {
  EXPECT_THAT(warnings(job("graphed-full")),
              testing::UnorderedElementsAre("uncoalesced-access", "bank-conflicts", "divergence", "double-precision",
                                            "local-memory", "atomic-contention", "small-grid", "low-occupancy"));
  const Json live = job("graphed-live");
  EXPECT_NEAR(live["kernels"].find("name", "triad")["live"]["dram_read_bytes"].number() / (1 << 27), 1, 0.03);
  EXPECT_EQ(live["findings"].find("rule", "divergence")["kernel"].text(), "classify");
}

}  // namespace
}  // namespace kerf::test
