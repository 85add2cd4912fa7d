#!/usr/bin/env bash
# Runs the Temporal tests, the example and the manual's page against a server of its own on loopback.
#
#   tests/temporal.sh              all of them
#   tests/temporal.sh FILTER       only the tests with FILTER in their name
#   tests/temporal.sh throughput   measures one worker against two
#
# Without `temporal` on the PATH, it installs conda-forge's with micromamba into the target folder.
set -euo pipefail
cd "$(dirname "$0")/.."

installed=${CARGO_TARGET_DIR:-target}/temporal-cli
PATH=$PATH:$installed/bin
command -v temporal >/dev/null ||
    micromamba create --quiet --yes --prefix "$(realpath -m "$installed")" -c conda-forge temporalio-cli

# The whole workspace, so that dependencies keep the features that they were built with.
flags=(--workspace --features temporal)
cargo test "${flags[@]}" --test temporal --no-run

# Nothing of the user's own may lead to another server, or to a real model.
unset "${!TEMPORAL_@}" "${!ANTHROPIC_@}"
scratch=$(mktemp -d)
started=() waits=0
trap 'kill "${started[@]}" 2>/dev/null; wait; rm -rf "$scratch"' EXIT
touch "$scratch/temporal.toml"
export TEMPORAL_CONFIG_FILE=$scratch/temporal.toml

# Below the ports that the system hands out. The server exits if its port is taken.
port=$((20000 + RANDOM % 10000))
export TEMPORAL_ADDRESS=127.0.0.1:$port
temporal server start-dev --ip 127.0.0.1 --port "$port" --headless >"$scratch/server.log" 2>&1 &
started+=($!)
until grep -qs "Server: .*:$port" "$scratch/server.log"; do
    if ! kill -0 "${started[0]}" 2>/dev/null || ((++waits > 600)); then
        echo "The Temporal server did not start:" | cat - "$scratch/server.log" >&2
        exit 1
    fi
    sleep 0.2
done

run_tests() { cargo test "${flags[@]}" --test temporal -- --ignored --skip worker_process "$@"; }
if (($#)); then
    run_tests --no-capture "$@"
    exit
fi
run_tests --skip throughput

cargo build "${flags[@]}" --example support-temporal
example=("${CARGO_TARGET_DIR:-target}/debug/examples/support-temporal" --data "$scratch/support")
"${example[@]}" worker &
started+=($!)
# shellcheck disable=SC2016
said=$(echo y | timeout 120 "${example[@]}" ask "Refund \$5 of my tent")
echo "$said"
[[ $said == *"Refunded \$5.00"* ]]

cargo test "${flags[@]}" --doc -- temporal_md
