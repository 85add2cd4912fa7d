#!/usr/bin/env bash
# Fuzzes the named targets, or all of them, one after another.
# Usage: [SECONDS_EACH=600] tests/fuzz/run.sh [TARGET...]
set -euo pipefail
cd "$(dirname "$0")"

command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
# Without a sanitizer, which safe Rust has little use for, cargo-fuzz works on a stable toolchain.
export RUSTC_BOOTSTRAP=1
[ $# -gt 0 ] || set -- anthropic responses chat arguments schemas conversation

for target in "$@"; do
    seeds=seeds/$target
    [ "$target" != conversation ] || seeds=../runs/samples
    mkdir -p "corpus/$target"
    cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" "corpus/$target" "$seeds" -- \
        -dict=json.dict -max_len=8192 -timeout=60 -rss_limit_mb=512 -print_final_stats=1 \
        -max_total_time="${SECONDS_EACH:-600}"
done
