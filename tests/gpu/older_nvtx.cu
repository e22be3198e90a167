// Annotated through the older NVTX header, which calls into a library.
#include <nvToolsExt.h>

__global__ void tick() {}

int main() {
  nvtxRangePushA("outer");
  tick<<<1, 1>>>();
  const nvtxRangeId_t span = nvtxRangeStartA("span");
  nvtxMarkA("moment");
  tick<<<1, 1>>>();
  nvtxRangePop();
  tick<<<1, 1>>>();
  nvtxRangeEnd(span);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
