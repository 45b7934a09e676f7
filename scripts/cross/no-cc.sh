#!/bin/sh
# Stands in for a C compiler where code is only type-checked. It writes an empty object file.
while [ $# -gt 0 ]; do
    case $1 in
    -o) : > "$2" ;;
    -Fo?*) : > "${1#-Fo}" ;;
    esac
    shift
done
