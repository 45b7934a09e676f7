#!/bin/sh
# Makes sure that the named tools are present, installing those that are not with apt or Homebrew.
set -eu

is_present() {
    case $1 in
        postgresql) command -v initdb || ls /usr/lib/postgresql/*/bin/initdb ;;
        postgresql-common) command -v pg_virtualenv ;;
        gcc-aarch64-linux-gnu) command -v aarch64-linux-gnu-gcc ;;
        gcc-mingw-w64-x86-64-win32) command -v x86_64-w64-mingw32-gcc ;;
        libc6-dev-arm64-cross) test -e /usr/aarch64-linux-gnu/lib/libc.a ;;
        qemu-user) command -v qemu-aarch64 ;;
        wine64) test -x /usr/lib/wine/wine64 ;;
        procps) command -v pgrep ;;
        time) test -x /usr/bin/time ;;
        universal-ctags) ctags --version | grep Universal ;;
        python3-venv) python3 -c 'import ensurepip' ;;
        *) PATH=$PATH:/usr/sbin command -v "$1" ;;
    esac >/dev/null 2>&1
}

missing=
for tool in "$@"; do
    is_present "$tool" || missing="$missing $tool"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
# shellcheck disable=SC2046,SC2086 # one word a package
if command -v apt-get >/dev/null; then
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
elif command -v brew >/dev/null; then
    brew install $(echo "$missing" | sed 's/redis-server/redis/; s/python3-venv/python/; s/npm/node/; s/faketime/libfaketime/')
else
    echo "Neither apt-get nor brew was found. Install these and try again:$missing" >&2
    exit 1
fi
