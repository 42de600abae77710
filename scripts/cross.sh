# shellcheck shell=bash
# Builds for another processor, in build/cross/PROCESSOR. Sourced from the repository's root, after setup.sh.

declare -A DEBIAN_ARCHITECTURES=([aarch64]=arm64 [ppc64le]=ppc64el)
CROSS_LIBRARIES="libc6-dev libstdc++6 libcli11-dev libfmt-dev robin-map-dev libxxhash-dev libzstd-dev libsqlite3-dev
  libdw-dev libelf-dev zlib1g-dev liblzma-dev libprotozero-dev libcpp-httplib-dev libzydis-dev libcapstone-dev
  libgtest-dev libgmock-dev"

# They are unpacked and not installed, so the machine needs no second architecture.
unpack_libraries() {
  local root=$PWD/build/cross/$1/root state=$PWD/build/cross/$1/apt file
  [[ ! -e $root/.complete ]] || return 0
  echo "Unpacking libraries for $1" >&2
  rm -rf "$root" "$state"
  mkdir -p "$root" "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -y --no-install-recommends "-oAPT::Architecture=${DEBIAN_ARCHITECTURES[$1]}"
    "-oAPT::Architectures=${DEBIAN_ARCHITECTURES[$1]}" "-oDir::State=$state" "-oDir::State::status=$state/status"
    "-oDir::Cache=$state")
  "${apt[@]}" update
  # shellcheck disable=SC2086  # a list of words
  "${apt[@]}" install --download-only $CROSS_LIBRARIES >/dev/null
  for file in "$state"/archives/*.deb; do dpkg-deb -x "$file" "$root"; done
  # An absolute link would lead to this machine's own files.
  while IFS= read -r -d '' file; do
    ln -sfn "$root$(readlink "$file")" "$file"
  done < <(find "$root" -type l -lname '/*' -print0)
  rm -rf "$state"
  touch "$root/.complete"
}

# cross_build PROCESSOR TARGET...
cross_build() {
  local folder=$PWD/build/cross/$1
  unpack_libraries "$1"
  [[ -f $folder/build.ninja ]] ||
    cmake -S . -B "$folder" -G Ninja --toolchain cmake/Cross.cmake --log-level=WARNING -DWAVELENS_TESTS=ON \
      -DWAVELENS_WERROR=ON "-DWAVELENS_CROSS_PROCESSOR=$1" "-DCMAKE_SYSROOT=$folder/root"
  cmake --build "$folder" --target "${@:2}"
}

# What tests/e2e/test_processors.py needs. This machine's own recorder serves them.
build_guests_for_other_processors() {
  local processor
  command -v apt-get >/dev/null && [[ $(uname -m) == x86_64 ]] || return 0
  for processor in "${!DEBIAN_ARCHITECTURES[@]}"; do
    cross_build "$processor" wavelens_runtime wavelens_trace wavelens_heap
  done
}
