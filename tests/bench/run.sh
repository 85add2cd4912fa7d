#!/usr/bin/env bash
# Builds the clients and runs the benchmark. `run.sh --help` lists its options.
set -euo pipefail
cd "$(dirname "$0")"
unset CARGO_TARGET_DIR

# In two groups: three peers turn on serde_json's `preserve_order`, which would reach the others.
cargo build --release -p client-rig -p client-genai -p client-misanthropic
cargo build --release -p harness -p client-ours -p client-floor -p client-rmcp
ulimit -n 4096
exec target/release/harness "$@"
