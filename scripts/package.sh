#!/usr/bin/env bash
# Makes a tarball that runs from any path, on any machine whose glibc is no older than this one's.
# usage: package.sh BUILD_DIRECTORY OUTPUT_DIRECTORY
set -euo pipefail
build=$1 output=$2
root=$(dirname "${BASH_SOURCE[0]}")/..
name=wavelens-$("$build/bin/wavelens" --version | grep -o '[0-9.]*$')-linux-$(uname -m)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name

copy_licence() {
  local owner path
  path=$(realpath "$1")
  # dpkg knows a library under either /lib or /usr/lib.
  owner=$(dpkg-query -S "*${path#/usr}" 2>/dev/null | head -n 1 | cut -d: -f1) || true
  if [[ -f /usr/share/doc/$owner/copyright ]]; then
    cp "/usr/share/doc/$owner/copyright" "$tree/share/doc/wavelens/licenses/$owner"
  else
    echo "No licence file found for $1: add it before you distribute the tarball." >&2
  fi
}

# copy_libraries PROGRAM FOLDER: glibc belongs to the machine. All else that it links goes with it, once.
copy_libraries() {
  ldd "$1" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $1, $3 }' |
    while read -r soname path; do
      [[ ! -e $tree/lib/wavelens/$soname ]] || continue
      install -D -m 644 "$path" "$2/$soname"
      copy_licence "$path"
    done
}

cmake --install "$build" --prefix "$tree" >/dev/null
# The injected libraries keep their symbols, which name the time that a program spends in them.
strip "$tree/bin/wavelens"
mkdir -p "$tree/share/doc/wavelens/licenses" "$tree/share/wavelens" "$output"
cp -r "$root/README.md" "$root/LICENSE" "$root/docs" "$tree/share/doc/wavelens"
cp -r "$root/examples" "$tree/share/wavelens"
tar -C "$root" --exclude={__pycache__,build,'*.egg-info','.*'} -cf - python bench pyproject.toml scripts/test_gpu.sh \
  include tests/{conftest.py,support,gpu,e2e/opencl,e2e/test_opencl.py} | tar -C "$tree/share/wavelens" -xf -
install "$root/scripts/tarball_dev.sh" "$tree/dev"

copy_libraries "$build/bin/wavelens" "$tree/lib/wavelens"
# Apart, so that the machine's libcurl, which debuginfod loads, does not get this OpenSSL.
[[ ! -f $build/lib/wavelens/libwavelens_http.so ]] ||
  copy_libraries "$build/lib/wavelens/libwavelens_http.so" "$tree/lib/wavelens/http"
for header_only in libcli11-dev libprotozero-dev robin-map-dev; do
  cp "/usr/share/doc/$header_only/copyright" "$tree/share/doc/wavelens/licenses/$header_only" 2>/dev/null || true
done
for bundled in preact prismjs; do
  cp "$root/viewer/node_modules/$bundled/LICENSE" "$tree/share/doc/wavelens/licenses/$bundled" 2>/dev/null || true
done

tar -C "$stage" --owner=0 --group=0 -czf "$output/$name.tar.gz" "$name"
[[ -f $tree/lib/wavelens/libwavelens_cuda.so ]] || echo "This package has no CUDA probe." >&2
echo "$output/$name.tar.gz"
