name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

env:
  # Pinned, so that a new clippy does not fail an unrelated change.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - name: Allow the namespaces that keep the agent clients offline
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Docker answers on this runner, so the tests take PostgreSQL from a container.
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04-arm, test: make test }
          - { runner: macos-15, test: make test }
          # The runner has PostgreSQL, as a service that is switched off.
          - runner: windows-2025
            test: cargo test --locked --test it
            database: postgresql://postgres:root@127.0.0.1:5432/postgres
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - uses: Swatinem/rust-cache@v2
      - name: Start PostgreSQL
        if: runner.os == 'Windows'
        shell: pwsh
        run: Get-Service postgresql* | Set-Service -StartupType Manual -Status Running
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: ${{ matrix.test }}
        env:
          ORION_TEST_DATABASE_URL: ${{ matrix.database }}
