#!/usr/bin/env bash
# Runs a test on a real model, served by with-server.sh, which lists the settings.
#
#   run.sh        the model calls a #[tool] function through the agent loop
#   run.sh bfcl   scores the model on BFCL cases from the folder in TOOL_RUNTIME_BFCL
set -euo pipefail
cd "$(dirname "$0")/../.."
exec tests/local-model/with-server.sh \
    cargo test --workspace --test local-model -- --ignored --nocapture --test-threads 1 "local_${1:-round_trip}"
