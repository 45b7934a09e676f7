# `make` lists the targets. docs/development.md describes them.

CARGO ?= cargo
CARGO_TARGET_DIR ?= target
PREFIX ?= $(HOME)/.local
FUZZ_CASES ?= 5000
SIMULATION_SEEDS ?= 100
export CARGO_TARGET_DIR

TRIPLE = $(shell rustc -vV | sed -n 's/^host: //p')
# Without --target this flag would reach proc-macros too, which cannot be static.
STATIC = $(if $(findstring linux,$(TRIPLE)),-C target-feature=+crt-static $(DIRECT_CALLS))
# At the default level, rustc makes calls through a table that must be relocated at each start.
# `-z now` gives back the protection of that level.
DIRECT_CALLS = -C relro-level=partial -C link-arg=-Wl,-z,now
# Packed relocations start the binary faster. A C library before 2.36 would link them and then crash.
PACKED = $(shell getconf GNU_LIBC_VERSION 2>/dev/null | awk -F '[ .]' '$$2 * 100 + $$3 >= 236 { print "-C link-arg=-Wl,-z,pack-relative-relocs" }')
VENV = $(CARGO_TARGET_DIR)/venv
ORION_TEST_CLIENTS ?= $(CARGO_TARGET_DIR)/clients
export ORION_TEST_CLIENTS
CROSS = $(CURDIR)/scripts/cross
# Emulation is slow, so these cover each part of the program once.
ARM_TESTS = first_day:: old_stores::

.PHONY: help demo install dist debug test test-host packages test-packages test-windows test-arm simulate fuzz lint lint-macos bench

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F '|' '{ printf "make %-13s %s\n", $$1, $$2 }'

demo: debug ## show what a session is told after the one before it was cut off
	@"$(CARGO_TARGET_DIR)/debug/examples/demo" "$(CARGO_TARGET_DIR)/debug/orion-hook"

install: dist ## install into PREFIX/bin (~/.local/bin), register the hooks, import history
	mkdir -p "$(PREFIX)/bin"
	@# Renamed into place, because hooks may be running the old binary.
	cp dist/orion-hook "$(PREFIX)/bin/.orion-hook.new"
	mv -f "$(PREFIX)/bin/.orion-hook.new" "$(PREFIX)/bin/orion-hook"
	"$(PREFIX)/bin/orion-hook" install
	@# At a terminal, it has offered that.
	@[ -t 0 ] && [ -t 1 ] || "$(PREFIX)/bin/orion-hook" import
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; \
	*) echo "The hooks are ready. To run orion-hook yourself, add $(PREFIX)/bin to PATH." ;; esac

dist: ## build dist/orion-hook, statically linked on Linux
	RUSTFLAGS="$(strip $(RUSTFLAGS) $(STATIC))" $(CARGO) rustc --locked --release --target $(TRIPLE) --bin orion-hook -- $(PACKED)
	mkdir -p dist
	rm -f dist/orion-hook
	cp "$(CARGO_TARGET_DIR)/$(TRIPLE)/release/orion-hook" dist/orion-hook

# With the example, dependencies get the features that the tests use, and so are built once.
debug:
	$(CARGO) build --locked --bins --examples

test: ## run the Rust tests, against real PostgreSQL, PgBouncer, Redis and tmux
	scripts/require.sh git openssl procps python3 tmux postgresql pgbouncer redis-server faketime
	$(CARGO) test --locked

test-host: debug $(VENV)/.ready $(ORION_TEST_CLIENTS)/.ready ## drive the real agent clients, offline (Linux)
	scripts/require.sh git tmux
	"$(VENV)/bin/pytest" $(PYTEST_ARGS)

packages: dist $(VENV)/.ready ## pack this system's binary for npm and as a wheel, in dist/packages
	scripts/require.sh npm
	rm -rf dist/packages
	"$(VENV)/bin/python" packages/build.py dist/packages $(TRIPLE)=dist/orion-hook

test-packages: packages $(ORION_TEST_CLIENTS)/.ready ## install with npx and uvx, then drive Claude Code (Linux)
	scripts/require.sh git tmux
	"$(VENV)/bin/pytest" -m packages $(PYTEST_ARGS)

fuzz: ## give each of our own parsers FUZZ_CASES damaged inputs, from a new seed
	PROPTEST_RNG_SEED=$$(date +%s) PROPTEST_CASES=$(FUZZ_CASES) $(CARGO) test --locked --lib properties::

simulate: ## put three computers through random edits, outages and restores, for SIMULATION_SEEDS seeds
	scripts/require.sh git postgresql faketime
	SIMULATION_SEEDS=$(SIMULATION_SEEDS) $(CARGO) test --locked --test it simulation::

lint: $(VENV)/.ready ## run rustfmt, clippy, ruff and mypy
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	"$(VENV)/bin/ruff" check
	"$(VENV)/bin/ruff" format --check
	"$(VENV)/bin/mypy"

lint-macos: ## run clippy for macOS, without compiling C or linking
	CARGO_TARGET_DIR="$(CARGO_TARGET_DIR)/macos" CC_aarch64_apple_darwin="$(CROSS)/no-cc.sh" AR_aarch64_apple_darwin=ar \
	"$(CROSS)/cargo.sh" aarch64-apple-darwin clippy --all-targets -- -D warnings

test-windows: ## build the .exe, and run the tests that apply to Windows under Wine
	scripts/require.sh gcc-mingw-w64-x86-64-win32 wine wine64 postgresql postgresql-common
	CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER="$(CROSS)/run-windows.sh" \
	"$(CROSS)/with-postgres.sh" "$(CROSS)/cargo.sh" x86_64-pc-windows-gnu test --test it -- $(TESTS)

test-arm: TESTS ?= $(ARM_TESTS)
test-arm: ## build a static binary for ARM Linux, and run the main tests under qemu
	scripts/require.sh gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user git postgresql postgresql-common
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-C target-feature=+crt-static" \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="$(CROSS)/run-arm.sh" \
	"$(CROSS)/with-postgres.sh" "$(CROSS)/cargo.sh" aarch64-unknown-linux-gnu test --test it -- $(TESTS)

bench: dist ## time the hooks, search, the browser and the symbol index
	scripts/require.sh python3 postgresql npm time universal-ctags
	python3 benches/hooks.py dist/orion-hook $(BENCH_ARGS)
	python3 benches/search.py dist/orion-hook
	python3 benches/symbols.py dist/orion-hook

$(VENV)/.ready: tests/requirements.txt
	scripts/require.sh python3-venv
	python3 -m venv "$(VENV)"
	"$(VENV)/bin/pip" install --quiet --disable-pip-version-check --requirement $<
	touch "$@"

# Three of the clients need their install script, which links the native binary. opencode's also run it.
$(ORION_TEST_CLIENTS)/.ready: tests/host/package.json tests/host/package-lock.json
	scripts/require.sh npm
	mkdir -p "$(@D)"
	cp $^ "$(@D)"
	cd "$(@D)" && npm ci --ignore-scripts --no-audit --no-fund
	node "$(@D)/node_modules/@anthropic-ai/claude-code/install.cjs"
	env -i PATH="$$PATH" HOME="$(abspath $(@D))/home" node "$(@D)/node_modules/opencode-ai/postinstall.mjs"
	env -i PATH="$$PATH" HOME="$(abspath $(@D))/home" node "$(@D)/node_modules/@opencode/cli/postinstall.mjs"
	@# Both versions claim this name. The second is also `opencode2`.
	ln -sf ../opencode-ai/bin/opencode.exe "$(@D)/node_modules/.bin/opencode"
	touch "$@"
