#!/bin/sh
# Installs orion-hook from a release: picks this system's archive, checks its checksum, and copies
# the program and its man pages. On Windows, run it in Git Bash.
set -eu

# The release workflow writes its own address here.
releases=
prefix=$HOME/.local

usage() {
    cat <<TEXT
usage: install.sh [--from URL|DIR] [--prefix DIR]

  --from    where the archives and SHA256SUMS are${releases:+ [default: $releases]}
  --prefix  the program goes into DIR/bin [default: $HOME/.local]
TEXT
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

this_target() {
    case $(uname -sm) in
        "Linux x86_64") echo x86_64-unknown-linux-gnu ;;
        "Linux aarch64" | "Linux arm64") echo aarch64-unknown-linux-gnu ;;
        "Darwin x86_64") echo x86_64-apple-darwin ;;
        "Darwin arm64") echo aarch64-apple-darwin ;;
        MINGW*x86_64 | MSYS*x86_64) echo x86_64-pc-windows-msvc ;;
        *) fail "no archive is built for $(uname -sm); use \`cargo install\`" ;;
    esac
}

fetch() {
    case $releases in
        *://*) curl --fail --silent --show-error --location --output "$work/$1" "$releases/$1" ;;
        *) cp "$releases/$1" "$work/$1" ;;
    esac || fail "cannot get $1 from $releases; check --from"
}

checksum() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi < "$1" | cut -d ' ' -f 1
}

main() {
    while [ $# -gt 0 ]; do
        case $1 in
            --from) releases=${2:?give a URL or a folder after --from}; shift ;;
            --prefix) prefix=${2:?give a folder after --prefix}; shift ;;
            -h | --help) usage; exit ;;
            *) usage >&2; fail "unknown argument $1" ;;
        esac
        shift
    done
    [ -n "$releases" ] || fail "this copy belongs to no release; give --from URL or --from DIR"

    target=$(this_target)
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    fetch SHA256SUMS
    line=$(tr -d '\r' < "$work/SHA256SUMS" | grep -E "^[0-9a-f]+ [ *]orion-hook-v[^/]*-$target\\.(tar\\.gz|zip)$") ||
        fail "SHA256SUMS in $releases lists no archive for $target"
    [ "$(echo "$line" | wc -l)" -eq 1 ] || fail "SHA256SUMS in $releases lists several versions; keep one"
    archive=orion-hook-${line#*orion-hook-}
    fetch "$archive"
    [ "$(checksum "$work/$archive")" = "${line%% *}" ] ||
        fail "the checksum of $archive is wrong, so nothing was installed; download it again"

    case $archive in
        *.zip) program=orion-hook.exe; unzip -q "$work/$archive" -d "$work" ;;
        *) program=orion-hook; tar -xzf "$work/$archive" -C "$work" ;;
    esac
    version=$("$work/$program" --version) || fail "the program in $archive does not run here; use \`cargo install\`"

    mkdir -p "$prefix/bin" "$prefix/share/man/man1"
    # Renamed into place, because hooks may be running the old program.
    cp "$work/$program" "$prefix/bin/.$program.new"
    mv -f "$prefix/bin/.$program.new" "$prefix/bin/$program"
    cp "$work"/man/*.1 "$prefix/share/man/man1"

    echo "Installed $version in $prefix/bin."
    case ":$PATH:" in
        *":$prefix/bin:"*) ;;
        *) echo "Add $prefix/bin to your PATH." ;;
    esac
    echo "Next, run \`orion-hook install\` to connect your agents, and \`orion-hook import\` to read their history."
}

# Nothing runs until the whole script has arrived.
main "$@"
