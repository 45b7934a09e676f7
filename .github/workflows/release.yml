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
      - name: Pack the binaries for npm and as wheels
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --requirement tests/requirements.txt
          binaries=()
          for archive in dist/orion-hook-v*; do
            target=${archive#"dist/orion-hook-$GITHUB_REF_NAME-"}
            target=${target%%.*}
            folder=$RUNNER_TEMP/$target
            mkdir "$folder"
            case $archive in
              *.zip) unzip -q "$archive" -d "$folder" ;;
              *) tar -xzf "$archive" -C "$folder" ;;
            esac
            binaries+=("$target=$(echo "$folder"/orion-hook*)")
          done
          "$RUNNER_TEMP/venv/bin/python" packages/build.py dist "${binaries[@]}"
      - name: Publish the archives
        working-directory: dist
        run: |
          sha256sum orion[-_]hook-* > SHA256SUMS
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
      - name: Publish to npm, if the repository has a token for that
        run: |
          if [ -n "$NPM_TOKEN" ]; then
            npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
            # The launcher goes last, so that nobody gets it without its binary.
            for package in dist/orion-hook-{linux,darwin,win32}-*.tgz "dist/orion-hook-${GITHUB_REF_NAME#v}.tgz"; do
              npm publish "./$package"
            done
          fi
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Publish the wheels, if the repository has a token for that
        run: |
          if [ -n "$UV_PUBLISH_TOKEN" ]; then
            "$RUNNER_TEMP/venv/bin/uv" publish dist/*.whl
          fi
        env:
          UV_PUBLISH_TOKEN: ${{ secrets.PYPI_TOKEN }}
