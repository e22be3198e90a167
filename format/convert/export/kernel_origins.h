// What the analysis knows of each kernel launch, for an export that has a place for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/model/report.h"

namespace kerf {

struct KernelOrigins {
  struct Launch {
    Maybe<uint32_t> range_path;  // these two are positions in `labels`
    Maybe<uint32_t> operator_name;
    Maybe<uint32_t> step;  // from 1, within its process
    Maybe<uint32_t> call;  // a position in Report::calls
    FrameId user_frame;
    bool warm_up = false;
    int64_t natural_ns = 0;
    int64_t added_ns = 0;
  };

  std::vector<std::string> labels;
  std::vector<Launch> launches;  // like Report::kernels; empty if nothing was analysed
};

}  // namespace kerf
