#!/usr/bin/env bash
# Captures the reports of this folder anew, on an otherwise idle GPU.
# Usage: testdata/capture.sh FOLDER [kernels] [more-kernels] [host-faults] [gpt] [kernels-runs] [gpt-runs]
#                                   [frameworks] [libraries] [lines] [graphed]
# kerf-capture, nvcc and nvdisasm must be on PATH.
set -euo pipefail

mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
if [ $# -eq 0 ]; then set -- kernels more-kernels host-faults gpt kernels-runs gpt-runs frameworks libraries lines graphed; fi

# Reports hold the command and the paths of sources, so these are built and run in a folder that names no one.
mkdir -p /tmp/workloads
cp "$(dirname "$0")"/workloads/* /tmp/workloads
cd /tmp/workloads
# Where PyTorch was installed without bytecode, this saves ten seconds a run.
export PYTHONPYCACHEPREFIX=/tmp/workloads/bytecode PYTHONDONTWRITEBYTECODE=
build_pair() {
  nvcc -O2 -std=c++17 -arch=native -lineinfo "$1.cu" -o "${1/_/-}-before" &
  nvcc -O2 -std=c++17 -arch=native -lineinfo -DFIXED "$1.cu" -o "${1/_/-}-after"
  wait
}

# capture_jobs SCRIPT JOB[-fixed]...
capture_jobs() {
  local script=$1 job fixed
  shift
  mkdir -p "$out/$script"
  for job in "$@"; do
    fixed=()
    if [ "$job" != "${job%-fixed}" ]; then fixed=(--fixed); fi
    echo "$job: $(kerf-capture -q -f -o "$out/$script/$job.kerf" python "$script.py" "${job%-fixed}" "${fixed[@]}")"
  done
}

for group in "$@"; do
  case $group in
    kernels)
      build_pair kernels
      for side in before after; do kerf-capture -f --set full -o "$out/kernels-$side.kerf" ./kernels-$side 40; done
      kerf-capture -f --set full --replay none -o "$out/kernels-no-replay.kerf" ./kernels-before 40
      ;;
    more-kernels)
      build_pair more_kernels
      for side in before after; do kerf-capture -f --set full -o "$out/more-kernels-$side.kerf" ./more-kernels-$side 5; done
      ;;
    host-faults)
      build_pair host_faults
      for side in before after; do kerf-capture -f -o "$out/host-faults-$side.kerf" ./host-faults-$side; done
      ;;
    gpt)
      python train_gpt.py --steps 1 # fills the caches
      kerf-capture -f -o "$out/gpt-before.kerf" python train_gpt.py --steps 12
      kerf-capture -f -o "$out/gpt-after.kerf" python train_gpt.py --steps 12 --optimized
      ;;
    kernels-runs)
      build_pair kernels
      kerf-capture -f -o "$out/runs/kernels" --repeat 10 ./kernels-before 40
      ;;
    gpt-runs)
      kerf-capture -f -o "$out/runs/gpt" --repeat 10 python train_gpt.py --steps 12
      ;;
    frameworks)
      capture_jobs frameworks {loader,optimizer,precision,layout,logging,decode}{,-fixed} compiled jax
      ;;
    libraries)
      capture_jobs libraries {bert,gpt2,options}{,-fixed} llama vit flax
      ;;
    lines)
      nvcc -O2 -std=c++17 -arch=native -lineinfo -g host_faults.cu -o host-faults-lines
      kerf-capture -f -o "$out/host-faults-lines.kerf" ./host-faults-lines
      kerf-capture -f -o "$out/gpt-operators.kerf" --operators python train_gpt.py --steps 12
      ;;
    graphed)
      nvcc -O2 -std=c++17 -arch=native -lineinfo graphed.cu -o graphed
      for set in full live; do kerf-capture -f --set $set -o "$out/graphed-$set.kerf" ./graphed 40; done
      ;;
    *)
      echo "there is no group '$group'" >&2
      exit 2
      ;;
  esac
done
