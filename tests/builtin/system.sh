#!/usr/bin/env bash
# Tests the built-in tools with real programs: the computer example under Xvfb, and the shell
# under bubblewrap. Installs those from Debian's packages if they are missing.
set -euo pipefail
cd "$(dirname "$0")/../.."
unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN

if ! hash Xvfb xdotool xterm xev xmessage xmodmap import bwrap 2>/dev/null; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo apt-get install -qq -y --no-install-recommends \
        xvfb xdotool xterm x11-utils x11-xserver-utils imagemagick bubblewrap
fi

scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$scratch"' EXIT

eventually() {
    for _ in $(seq 300); do
        "$@" >/dev/null && return
        sleep 0.2
    done
    echo "never true: $*" >&2
    return 1
}

# Larger than what the model is shown, so that points have to be scaled.
Xvfb -displayfd 3 -screen 0 1920x1200x24 -noreset 3>"$scratch/display" 2>/dev/null &
eventually test -s "$scratch/display"
DISPLAY=":$(cat "$scratch/display")"
export DISPLAY LC_ALL=C.UTF-8

# shellcheck disable=SC2016
xterm -geometry 60x20+150+150 -e sh -c 'printf "Name: "; head -n 1 >"$0"; cat' "$scratch/name" &
LC_ALL=C xmessage -geometry 300x100+900+600 -print -buttons Cancel,Send "Send the form?" \
    >"$scratch/button" &
eventually xdotool search --onlyvisible --class xterm
eventually xdotool search --onlyvisible --class xmessage

cargo run --quiet --example computer -- --display "$DISPLAY"
eventually grep -x "Zoë O'Neil" "$scratch/name"
eventually grep -x Send "$scratch/button"
TEST_DISPLAY=$DISPLAY cargo test --quiet --workspace --example computer -- --ignored

for option in --unattended --sandbox; do
    cargo run --quiet --example coding -- "$option" | tee "$scratch/log"
    grep -q "test result: FAILED" "$scratch/log"
    grep -q "test result: ok" "$scratch/log"
done
cargo test --quiet --workspace --test builtin bubblewrap -- --ignored
echo "The built-in tools work with the real programs."
