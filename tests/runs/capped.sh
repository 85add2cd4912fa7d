#!/usr/bin/env bash
# Runs the tests of the size limits with the process's data capped at 256 MB (Linux).
set -euo pipefail
cd "$(dirname "$0")/../.."
cargo test --workspace --test runs \
    --config "target.'cfg(unix)'.runner = 'prlimit --data=256000000'" limits:: -- --test-threads 1
