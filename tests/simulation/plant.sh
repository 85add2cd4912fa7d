#!/usr/bin/env bash
# Plants each bug of bugs/ in the working tree, shows that the quick simulation catches it, and
# takes it out again.
set -euo pipefail
cd "$(dirname "$0")/../.."

for bug in tests/simulation/bugs/*.patch; do
    (
        git apply "$bug"
        trap 'git apply --reverse "$bug"' EXIT
        output=$(cargo test --workspace --test simulation keeps_every_promise 2>&1) || true
        caught=$(grep '^SEEDS=' <<<"$output") || { echo "$output"$'\n'"$bug was NOT caught"; exit 1; }
        echo "$(basename "$bug" .patch): $caught"
    )
done
