# shellcheck shell=bash

# build_aclbench ROOT [CMAKE OPTION...]: builds in ROOT/build. Messages go to standard error, which keeps standard
# output for aclbench's tables.
build_aclbench() {
    local root=$1 generator=()
    shift
    # A folder that was configured by hand keeps its generator.
    [[ -e $root/build/CMakeCache.txt ]] || generator=(-G Ninja)
    if (($# > 0 || ${#generator[@]} > 0)); then
        cmake -S "$root" -B "$root/build" "${generator[@]}" "$@" >&2
    fi
    cmake --build "$root/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}
