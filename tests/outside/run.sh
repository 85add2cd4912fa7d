#!/usr/bin/env bash
# Builds and runs apps outside the checkout.
#
#   tests/outside/run.sh [--check] [SOURCE...] [CASE...]
#
#   --check   only `cargo check` each app
#   SOURCE    git (the committed code, by URL) or packaged (what `cargo package` makes)
#   CASE      the app's features: none, default, json-schema, add-ons (without TLS) or all
#
# The default is every source and every case. `all` builds Temporal's SDK, which takes long.
set -euo pipefail

command=run sources=() cases=()
for argument in "$@"; do
    case $argument in
    --check) command=check ;;
    git | packaged) sources+=("$argument") ;;
    none | default | json-schema | add-ons | all) cases+=("$argument") ;;
    *) echo "unknown argument: $argument" >&2; exit 2 ;;
    esac
done
((${#sources[@]})) || sources=(git packaged)
((${#cases[@]})) || cases=(none default json-schema add-ons all)

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# With the workspace's target folder, profile and locked versions, most dependencies are built already.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} CARGO_PROFILE_DEV_DEBUG=false
every_feature=$(sed -n '/^\[features]/,/^\[dep/s/^\([a-z-]*\) = .*/"\1",/p' "$root/tool-runtime/Cargo.toml")

# Each of these two sets where tool-runtime comes from, and the patches that stand in for a registry.
from_git() {
    origin="git = \"file://$root\", rev = \"$(git -C "$root" rev-parse HEAD)\"" patches=
}

from_packaged() {
    (cd "$root" && cargo package --quiet --no-verify --allow-dirty --target-dir "$scratch" \
        --workspace --exclude '*-tests' --exclude '*examples')
    patches='[patch.crates-io]'
    for crate in "$scratch"/package/*.crate; do
        local folder name
        folder=$scratch/$(basename "$crate" .crate)
        name=$(basename "${folder%-[0-9]*}")
        tar -xzmf "$crate" -C "$scratch"
        ls "$folder"/{LICENSE-APACHE,LICENSE-MIT,README.md} >/dev/null
        if [[ $name == tool-runtime ]]; then
            origin="path = \"$folder\""
        else
            patches+=$'\n'"$name = { path = \"$folder\" }"
        fi
    done
}

try_app() { # its file, a pattern for its output, whether it has the default features, other features
    local app=$scratch/$source-$case said
    mkdir -p "$app/src"
    cp "$root/tests/outside/$1" "$app/src/main.rs"
    cp "$root/Cargo.lock" "$app/"
    cat >"$app/Cargo.toml" <<MANIFEST
[package]
name = "outside"
edition = "2024"

[dependencies]
tokio = { version = "1", features = ["macros", "rt"] }
tool-runtime = { $origin, default-features = $3, features = [${4:-}] }

$patches
MANIFEST
    said=$(cd "$app" && cargo "$command" --quiet)
    echo "$source, $case: ${said:-it compiles}"
    [[ $command == check || $said =~ $2 ]] || { echo "expected: $2" >&2 && exit 1; }
}

for source in "${sources[@]}"; do
    "from_$source"
    for case in "${cases[@]}"; do
        case $case in
        none) try_app one_tool.rs 'in Lisbon' false ;;
        default) try_app conditional.rs '^refused: .*feature .json-schema.' true ;;
        json-schema) try_app conditional.rs '^enforced$' true '"json-schema"' ;;
        add-ons) try_app app.rs 'in Lisbon' false '"builtin", "cli", "mcp", "openai", "testing"' ;;
        all) try_app app.rs 'in Lisbon' true "$every_feature" ;;
        esac
    done
done
