#!/usr/bin/env bash
# Measures `cargo check` after a change to one file of a 200-tool crate, beside the same crate
# written with rig's tool macro. Fails if ours takes more CPU time. Downloads rig.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$root/target/check-time
files=10 tools_per_file=20 runs=7
export CARGO_TARGET_DIR=$work/target

# Each tool has a string, an optional number, an enum and a struct. Ours also have a bound and an
# example for the compiler to check, which rig's macro cannot state.
write_module() { # side, file number
    local header input tool bound error number
    if [[ $1 == ours ]]; then
        header='use tool_runtime::{input, tool};' input='#[input]' error='std::io::Error'
        tool='#[tool(example(query = "tea", status = "Open", filter = { city: "Oslo" }))]'
        bound='#[arg(min = 1, max = 20)]'
    else
        header='use rig::rig_tool;' input='#[derive(serde::Deserialize, schemars::JsonSchema)]'
        tool='#[rig_tool]' bound='' error='rig::tool::ToolExecutionError'
    fi
    cat <<RUST
$header
$input
pub enum Status {
    /// Still running.
    Open,
    /// Finished.
    Closed,
}
$input
pub struct Filter {
    /// Where.
    pub city: String,
    /// From which year.
    pub since: Option<u16>,
}
RUST
    for number in $(seq "$tools_per_file"); do
        cat <<RUST
/// Search the records of one kind.
$tool
pub async fn tool$(($2 * 100 + number))(
    /// What to look for.
    query: String,
    /// How many to return.
    $bound limit: Option<u32>,
    /// Only this status.
    status: Status,
    /// Only these records.
    filter: Filter,
) -> Result<String, $error> {
    Ok(format!("edit0 {query} {limit:?} {} {}", status as u8, filter.city))
}
RUST
    done
}

write_crate() { # side, dependencies, one entry of the list, the list, how entries start
    local crate=$work/$1 file number list=''
    mkdir -p "$crate/src"
    printf '[package]\nname = "%s-app"\nedition = "2024"\n[workspace]\n[dependencies]\n%s\n' \
        "$1" "$2" >"$crate/Cargo.toml"
    cp "$root/Cargo.lock" "$crate/"
    for file in $(seq "$files"); do
        write_module "$1" "$file" >"$crate/src/m$file.rs"
        echo "pub mod m$file;"
        for number in $(seq "$tools_per_file"); do
            list+=${3//@/m$file::$5$((file * 100 + number))}
        done
    done >"$crate/src/lib.rs"
    echo "${4/@/$list}" >>"$crate/src/lib.rs"
    check "$1"
}

check() {
    cargo check --quiet --message-format short --manifest-path "$work/$1/Cargo.toml" 2>"$work/log" || {
        cat "$work/log" >&3
        return 1
    }
}

apply() { # change, side, run
    local file=$work/$2/src/m1.rs
    case $1 in
        touch_file) touch "$file" ;;
        edit_body) sed -i "0,/\"edit[0-9]*/s//\"edit$3/" "$file" ;;
        add_line) sed -i '1s/^/\n/' "$file" ;;
    esac
}

median() { sort -n "$1" | sed -n "$(((runs + 1) / 2))p"; }

exec 3>&2
write_crate ours "tool-runtime = { path = \"$root/tool-runtime\", default-features = false }" \
    '@, ' 'pub fn all() -> tool_runtime::Toolset { tool_runtime::tools![@] }' tool
write_crate rig 'rig = { version = "=0.44.0", default-features = false, features = ["agent", "derive"] }
schemars = "1"
serde = { version = "1", features = ["derive"] }' \
    'set.add_tool(@); ' \
    'pub fn all() -> rig::tool::ToolSet { let mut set = rig::tool::ToolSet::default(); @ set }' Tool

TIMEFORMAT='%U %S'
verdict=0
printf '%-12s %14s %8s   (CPU seconds, median of %s)\n' change tool-runtime rig "$runs"
for change in touch_file edit_body add_line; do
    rm -f "$work"/*.times
    for run in $(seq "$runs"); do
        for side in ours rig; do
            apply "$change" "$side" "$run"
            { time check "$side"; } 2>&1 | awk '{ print $1 + $2 }' >>"$work/$side.times"
        done
    done
    ours=$(median "$work/ours.times") rig=$(median "$work/rig.times")
    printf '%-12s %14.2f %8.2f\n' "$change" "$ours" "$rig"
    awk "BEGIN { exit !($ours <= $rig) }" || verdict=1
done
exit "$verdict"
