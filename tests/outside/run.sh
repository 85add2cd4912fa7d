#!/usr/bin/env bash
# Builds and runs an app outside the checkout: once on the committed code by git URL, and once on
# the crates that `cargo package` makes.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$root/target/outside CARGO_PROFILE_DEV_DEBUG=false

run_app() { # NAME, where tool-runtime comes from, the rest of the manifest
    mkdir -p "$scratch/$1/src"
    cp "$root/tests/outside/app.rs" "$scratch/$1/src/main.rs"
    cp "$root/Cargo.lock" "$scratch/$1/"
    cat >"$scratch/$1/Cargo.toml" <<MANIFEST
[package]
name = "$1"
edition = "2024"

[dependencies]
tokio = { version = "1", features = ["macros", "rt"] }
tool-runtime = { $2, default-features = false, features = ["testing"] }
${3:-}
MANIFEST
    echo "$1: $(cd "$scratch/$1" && cargo run --quiet)" | grep -F 'in Lisbon.'
}

run_app by-git "git = \"file://$root\", rev = \"$(git -C "$root" rev-parse HEAD)\""

(cd "$root" && cargo package --quiet --no-verify --allow-dirty -p tool-runtime-macros -p tool-runtime)
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzmf "$crate" -C "$scratch"
done
runtime=$(echo "$scratch"/tool-runtime-[0-9]*)
macros=$(echo "$scratch"/tool-runtime-macros-*)
run_app packaged "path = \"$runtime\"" "[patch.crates-io]
tool-runtime-macros = { path = \"$macros\" }"
