#!/usr/bin/env bash
# The tarball's ./dev: what can be checked on a GPU machine that has no build tools but nvcc.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export WAVELENS=$root/bin/wavelens WAVELENS_BUILD_DIR=$scratch

case ${1:-} in
  test-gpu) "$root/share/wavelens/scripts/test_gpu.sh" "${@:2}" ;;
  bench) python3 "$root/share/wavelens/bench/run.py" "${@:2}" ;;
  *)
    echo "usage: ./dev test-gpu [PYTEST...] | ./dev bench gpu" >&2
    exit 2
    ;;
esac
