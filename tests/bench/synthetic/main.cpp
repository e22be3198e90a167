#include "support/cli/command_line.h"
#include "support/text/utf8.h"
#include "tests/bench/synthetic/synthetic.h"

int main(int argc, char** argv) {
  return kerf::run_tool("kerf-synthetic", [&] {
    const kerf::synthetic::Options defaults;
    std::string output = "synthetic.kerf";
    auto events = static_cast<int64_t>(defaults.events);
    int64_t kernel_names = defaults.kernel_names;
    int64_t range_names = defaults.range_names;
    auto seed = static_cast<int64_t>(defaults.seed);
    double kernel_scale = defaults.kernel_scale;
    kerf::CommandLine line("kerf-synthetic", "Writes a synthetic report shaped like a PyTorch training run.",
                           "  kerf-synthetic --events 10000000 -o synthetic.kerf");
    line.option("-o,--output", "FILE", output, "The report to write, or to replace");
    line.option("--events", "N", events, "Events of all kinds together");
    line.option("--kernel-names", "N", kernel_names, "Distinct kernel names");
    line.option("--range-names", "N", range_names, "Distinct NVTX labels for the layers");
    line.option("--seed", "N", seed, "Another seed gives another run of the same program");
    line.option("--kernel-scale", "FACTOR", kernel_scale, "Multiplies every kernel's duration");
    if (!line.parse(argc, argv)) return kerf::kExitSuccess;
    constexpr int64_t kMaxNames = 10'000'000;
    if (kernel_names > kMaxNames || range_names > kMaxNames) throw kerf::Error("ask for at most 10000000 names");
    kerf::synthetic::write_file({static_cast<uint64_t>(events), static_cast<uint32_t>(kernel_names),
                                 static_cast<uint32_t>(range_names), static_cast<uint64_t>(seed), kernel_scale},
                                kerf::to_path(output));
    return kerf::kExitSuccess;
  });
}
