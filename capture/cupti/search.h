// Finds the CUPTI that suits this machine.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kerf::capture {

struct CuptiCopy {
  std::string path;
  int major = 0;
};

// From LD_LIBRARY_PATH, the Python environment, the toolkits that the usual variables and PATH name, and the usual
// folders, in that order.
std::vector<CuptiCopy> installed_cuptis();

// The newest that the driver can run and that knows the GPUs: 13 has dropped those before Turing. Empty for none.
std::string choose_cupti(const std::vector<CuptiCopy>& copies);

// Those that a variable such as PATH lists.
std::vector<std::filesystem::path> folders_in(const char* variable);

}  // namespace kerf::capture
