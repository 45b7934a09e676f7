#!/usr/bin/env node
// Runs the binary from this system's package. Only people come this way: hooks run the binary itself.
"use strict";

const { spawnSync } = require("node:child_process");
const { optionalDependencies } = require("./package.json");

function fail(message) {
  console.error(`orion-hook: ${message}`);
  process.exit(1);
}

function binary() {
  const system = `${process.platform}-${process.arch}`;
  const name = `orion-hook-${system}`;
  if (!(name in optionalDependencies)) {
    fail(`no binary is built for ${system}; build one with \`cargo install\``);
  }
  try {
    return require.resolve(`${name}/orion-hook${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`the package ${name} is missing; install again, and do not omit optional dependencies`);
  }
}

// Ctrl-C reaches the binary too, which decides whether to stop.
process.on("SIGINT", () => {});
const { error, signal, status } = spawnSync(binary(), process.argv.slice(2), { stdio: "inherit" });
if (error) {
  fail(`cannot run ${error.path}: ${error.code}`);
}
process.exit(status ?? 128 + require("node:os").constants.signals[signal]);
