name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: ${{ contains(matrix.target, 'windows') && 'dist/bin/orion-hook.exe' || 'dist/orion-hook' }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: runner.os != 'Windows'
        run: make dist
      - if: runner.os == 'Windows'
        run: cargo install --locked --path . --target "$TARGET" --root dist
        env:
          RUSTFLAGS: -C target-feature=+crt-static
      - name: Check that the binary runs and has the tag's version
        run: test "$("$PROGRAM" --version)" = "orion-hook ${GITHUB_REF_NAME#v}"
      - run: scripts/pack.sh "$PROGRAM" "$TARGET" archives
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: archives/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      ADDRESS: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Fill in the project's address
        run: |
          sed "s|^releases=$|releases=$ADDRESS/releases/download/$GITHUB_REF_NAME|" scripts/install.sh > dist/install.sh
          sed -i "s|^license = .*|&\nrepository = \"$ADDRESS\"|" Cargo.toml
      - name: Publish the archives
        working-directory: dist
        run: |
          sha256sum orion-hook-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish the crate, if the repository has a token for that
        run: |
          if [ -n "$CARGO_REGISTRY_TOKEN" ]; then
            rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
            cargo publish --locked --allow-dirty
          fi
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
