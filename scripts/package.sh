#!/usr/bin/env bash
# Makes packages that need nothing but a glibc no older than this machine's, and prints their paths. The tarball
# runs from any folder. If NEWEST_GLIBC is set, one that needs a later version is refused.
# usage: package.sh BUILD_DIRECTORY OUTPUT_DIRECTORY [tgz] [deb] [rpm] [source]
set -euo pipefail
build=$1 output=$2 formats=("${@:3}")
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
version=$("$build/bin/wavelens" --version | grep -o '[0-9.]*$')
name=wavelens-$version-linux-$(uname -m)
umask 022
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

lay_out() {
  [[ ! -d $tree ]] || return 0
  cmake --install "$build" --prefix "$tree" >/dev/null
  # The injected libraries keep their symbols, which name the time that a program spends in them.
  strip "$tree/bin/wavelens"
  mkdir -p "$tree/share/doc/wavelens/licenses"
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
  glibc=$("$root/scripts/check_package.sh" "$tree" "$build/CMakeCache.txt" "${NEWEST_GLIBC:-}")
}

# pack GENERATOR TREE EXTENSION PREFIX
pack() {
  TREE=$2 PREFIX=$4 NAME=$name VERSION=$version GLIBC=$glibc \
    cpack -G "$1" -B "$stage/packed" --config "$root/packaging/CPack.cmake" >/dev/null
  mv "$stage/packed/$name.$3" "$output"
  echo "$output/$name.$3"
}

# It also has what checks wavelens on a GPU machine with no build tools.
pack_tarball() {
  cp -a "$tree" "$stage/tarball"
  tar -C "$root" --exclude={__pycache__,'.*'} -cf - bench pyproject.toml scripts/test_gpu.sh include \
    tests/{conftest.py,support,gpu,e2e/opencl,e2e/test_opencl.py} | tar -C "$stage/tarball/share/wavelens" -xf -
  install "$root/scripts/tarball_dev.sh" "$stage/tarball/dev"
  pack TGZ "$stage/tarball" tar.gz .
}

# With the viewer bundled, so that it builds where there is no node.
pack_source() {
  local folder=wavelens-$version
  mkdir -p "$stage/$folder/viewer/bundled"
  git -C "$root" ls-files -z | tar -C "$root" --null -T - -cf - | tar -C "$stage/$folder" -xf -
  cp "$build"/src/server/page/main.{js,css} "$stage/$folder/viewer/bundled"
  tar -C "$stage" --owner=0 --group=0 -czf "$output/$folder-source.tar.gz" "$folder"
  echo "$output/$folder-source.tar.gz"
}

mkdir -p "$output"
for format in "${formats[@]:-tgz}"; do
  [[ $format != @(tgz|deb|rpm) ]] || lay_out
  case $format in
    tgz) pack_tarball ;;
    deb | rpm) pack "${format^^}" "$tree" "$format" usr ;;
    source) pack_source ;;
    *)
      echo "There is no format '$format'. Choose from: tgz, deb, rpm, source." >&2
      exit 2
      ;;
  esac
done
