#!/bin/sh
# Runs a Windows program under Wine, in a Windows folder of its own.
set -eu
WINEPREFIX=$(realpath -m "${CARGO_TARGET_DIR:-target}/wine")
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=

# Rust's standard library imports this one function, which Wine 8 lacks.
random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$random" ]; then
    wine wineboot --init
    x86_64-w64-mingw32-gcc -shared -o "$random" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return SystemFunction036(buffer, (ULONG)length);
}
C
fi
exec wine "$@"
