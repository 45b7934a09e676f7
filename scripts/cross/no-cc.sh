#!/bin/sh
# Stands in for a C compiler where code is only type-checked. It writes an empty object file.
while [ $# -gt 0 ]; do
    if [ "$1" = -o ]; then : > "$2"; fi
    shift
done
