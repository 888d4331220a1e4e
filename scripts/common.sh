# shellcheck shell=bash
# Shared by the scripts beside it and by .ci/run. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
build_dir=${BUILD_DIR:-build}
cores=$(getconf _NPROCESSORS_ONLN)

build_packages=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev libfmt-dev libhwloc-dev
    libhwy-dev libutf8proc-dev libfast-float-dev)
# shellcheck disable=SC2034 # used by those that source this file
test_packages=(catch2 librapidcheck-dev python3 python3-numpy python3-scipy python3-jsonschema git
    procps)

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Run this as root, then try again: $*" >&2
        return 1
    fi
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here: CMake will download the libraries that it does not find." >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing ${missing[*]}"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
}

# python_with MODULES: the first python3 in PATH may be a version manager's, which does not see
# Debian's packages.
python_with() {
    local python=python3
    if ! python3 -c "import $1" 2>/dev/null && [ -x /usr/bin/python3 ]; then
        python=/usr/bin/python3
    fi
    "$python" -c 'import sys; print(sys.executable)'
}

# configure FOLDER [CMake options]: a new folder gets Ninja, and an old one keeps its generator.
configure() {
    local generator=()
    if [ ! -f "$1/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$1" ${generator[@]+"${generator[@]}"} --log-level=NOTICE "${@:2}"
}

# build FOLDER [targets]
build() {
    local targets=("${@:2}")
    cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" \
        --target "${targets[@]:-all}"
}

# Installs what a build needs and builds the given targets. A new folder is set up without the
# tests, whose libraries may be missing.
install_and_build() {
    install_packages "${build_packages[@]}"
    if [ ! -f "$build_dir/cmake_install.cmake" ]; then
        configure "$build_dir" -DBUILD_TESTING=OFF
    fi
    build "$build_dir" "$@"
}

# run_tests FOLDER [ctest options]
run_tests() {
    ctest --test-dir "$1" --parallel "$cores" --output-on-failure --no-tests=error --timeout 1200 \
        "${@:2}"
}
