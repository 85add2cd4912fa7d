#!/usr/bin/env bash
# Runs a command while llama.cpp serves a small real model on loopback, then stops the server.
#
#   tests/local-model/with-server.sh COMMAND [ARGUMENT...]
#
# The command finds the server's base URL in LOCAL_MODEL_URL. The first run installs llama.cpp and
# downloads and converts the model; it needs micromamba, python3 and curl.
#
#   LOCAL_MODEL_SIZE     360M (default; about 2 GB of disk) or 1.7B (about 6 GB, and four times slower)
#   LOCAL_MODEL_THREADS  CPU threads (default 1)
#   LOCAL_MODEL_CACHE    where everything is kept (default ~/.cache/tool-runtime/local-model)
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${LOCAL_MODEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tool-runtime/local-model}
name=SmolLM2-${LOCAL_MODEL_SIZE:-360M}-Instruct
model=$cache/$name.gguf

install() {
    mkdir -p "$cache"
    if [[ ! -x $cache/env/bin/llama-server ]]; then
        micromamba create --yes --quiet --prefix "$cache/env" -c conda-forge 'llama.cpp=9222=cpu*'
    fi
    if [[ ! -f $model ]]; then
        python3 -m venv "$cache/venv"
        "$cache/venv/bin/pip" install --quiet --requirement "$here/requirements.txt"
        "$cache/venv/bin/hf" download "HuggingFaceTB/$name" \
            config.json tokenizer.json model.safetensors --local-dir "$cache/$name"
        "$cache/venv/bin/python" "$here/convert.py" "$cache/$name" "$model.partial"
        mv "$model.partial" "$model"
    fi
}

start() {
    log=$(mktemp)
    # The prompt cache is off because it changes the output, even at temperature 0.
    "$cache/env/bin/llama-server" --model "$model" --host 127.0.0.1 --port 0 \
        --threads "${LOCAL_MODEL_THREADS:-1}" --parallel 1 --ctx-size 4096 --temp 0 \
        --no-cache-prompt --jinja --chat-template-file "$here/chat.jinja" >"$log" 2>&1 &
    server=$!
    trap 'kill "$server" 2>/dev/null || true; wait "$server" || true; rm -f "$log"' EXIT

    for _ in {1..300}; do
        LOCAL_MODEL_URL=$(grep -Eom1 'http://127\.0\.0\.1:[1-9][0-9]*' "$log" || true)
        if [[ $LOCAL_MODEL_URL ]] && curl -fso /dev/null --noproxy '*' "$LOCAL_MODEL_URL/health"; then
            export LOCAL_MODEL_URL
            return
        fi
        kill -0 "$server" 2>/dev/null || break
        sleep 1
    done
    cat "$log"
    echo "llama-server did not start"
    exit 1
}

: "${1:?usage: with-server.sh COMMAND [ARGUMENT...]}"
install >&2
start >&2
"$@"
