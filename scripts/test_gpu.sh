#!/usr/bin/env bash
# Runs tests/gpu, and the OpenCL tests on NVIDIA's platform, with the python3 on the path.
# That should have pytest, PyTorch, Triton and JAX.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
if ! nvidia-smi -L >/dev/null 2>&1; then
  echo "These tests need an NVIDIA GPU, and nvidia-smi shows none." >&2
  exit 1
fi

# A container often has NVIDIA's OpenCL driver, but not the file that names it.
OCL_ICD_VENDORS=$(mktemp -d)
trap 'rm -rf "$OCL_ICD_VENDORS"' EXIT
echo libnvidia-opencl.so.1 >"$OCL_ICD_VENDORS/nvidia.icd"
export OCL_ICD_VENDORS TEST_OPENCL_PLATFORM=NVIDIA

# pytest's status 5 means that the arguments chose no test, which may hold for one of the two rounds.
empty_rounds=0 status=0
round() {
  python3 -m pytest tests/gpu tests/e2e/test_opencl.py "$@" || case $? in
    5) empty_rounds=$((empty_rounds + 1)) ;;
    *) status=1 ;;
  esac
}

at_once=()
if python3 -c 'import xdist' 2>/dev/null; then at_once=(-p no:benchmark -n auto --maxprocesses 12); fi
# Our -m comes last and so wins: tests that time the device must never share it. -k can choose by marks too.
round "${at_once[@]}" "$@" -m 'not alone'
round "$@" -m alone
exit $((status || empty_rounds == 2))
