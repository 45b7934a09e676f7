#!/bin/sh
# Runs an ARM Linux program under qemu, and with it every ARM program that it starts.
# The rule for that lives in a namespace of its own, which needs Linux 6.7. The system is not changed.
set -eu
# shellcheck disable=SC2016 # for the inner shell
exec unshare --user --map-root-user --mount sh -ec '
    rules=/proc/sys/fs/binfmt_misc
    mount -t binfmt_misc none "$rules"
    printf %s ":aarch64:M:18:\\xb7\\x00::$(command -v qemu-aarch64):" > "$rules/register"
    exec "$@"' - "$@"
