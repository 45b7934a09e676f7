#!/bin/sh
# usage: cargo.sh TARGET COMMAND [ARGUMENT...]
# Runs cargo for another platform, with a standard library from rustup or else from conda-forge.
set -eu
target=$1
command=$2
shift 2

if rustup target add "$target" >/dev/null 2>&1; then
    exec cargo "$command" --locked --target "$target" "$@"
fi

toolchain=$(realpath -m "${CARGO_TARGET_DIR:-target}/cross-rust")
if [ ! -x "$toolchain/bin/cargo" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "rustup cannot add the target $target; install it by hand, or install micromamba" >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge \
        rust=1.96.0 rust-src=1.96.0 rust-std-aarch64-apple-darwin=1.96.0
fi
export PATH="$toolchain/bin:$PATH"
if [ -d "$toolchain/lib/rustlib/$target" ]; then
    exec cargo "$command" --locked --target "$target" "$@"
fi
# conda-forge has no standard library for this target, so it is built from source.
RUSTC_BOOTSTRAP=1 exec cargo "$command" -Zbuild-std --locked --target "$target" "$@"
