# Installs what the scripts beside this file need. They source it from the repository's root.

# Tools that no system package provides are kept here, and shared by all checkouts.
tools=${ECS_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/ecs-ci}

# Runs a command that downloads, up to three times.
retry() {
    "$@" || { sleep 5 && "$@"; } || { sleep 30 && "$@"; }
}

# Prints the path of `scaling`, `ecs-recording` or `browser-game`. With these flags it
# is what `cargo test --workspace --all-features` has built already.
built() {
    cargo build --workspace --all-features --bin scaling --bin ecs-recording --example browser-game \
        --message-format=json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\/'"$1"'\)".*/\1/p'
}

# Installs Debian packages.
apt_install() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    retry "${as_root[@]}" apt-get update -qq
    retry "${as_root[@]}" apt-get install -qq -y -o DPkg::Lock::Timeout=600 \
        --no-install-recommends "$@" >/dev/null
}

# Makes `cargo` able to build for a target, or with `rust-src`, to rebuild the standard library.
#
# A toolchain that has the part already is used as it is. Otherwise, where micromamba is installed,
# a second toolchain from conda-forge goes first on PATH. Elsewhere rustup adds the part.
need_rust() {
    local part=$1 folder add
    if [[ $part == rust-src ]]; then
        folder=$(rustc --print sysroot)/lib/rustlib/src add=component
    else
        folder=$(rustc --print target-libdir --target "$part") add=target
    fi
    if [[ -d $folder ]]; then
        return
    elif command -v micromamba >/dev/null; then
        use_conda_rust
    else
        retry rustup "$add" add "$part"
    fi
}

use_conda_rust() {
    # The newest version for which conda-forge has all of these.
    local version=1.94.0
    local packages=(rust rust-src rust-std-{wasm32-unknown-unknown,x86_64-pc-windows-msvc,aarch64-unknown-linux-gnu})
    local prefix=$tools/rust-$version
    if [[ ! -e $prefix/complete ]]; then
        retry create_conda_environment "$prefix" "${packages[@]/%/=$version}"
    fi
    export PATH=$prefix/bin:$PATH
    # Two compilers that share a folder would each rebuild what the other built.
    export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}/rust-$version
}

# Takes a folder and packages. The file `complete` tells it from an interrupted installation.
create_conda_environment() {
    rm -rf "$1" &&
        micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" &&
        touch "$1/complete"
}
