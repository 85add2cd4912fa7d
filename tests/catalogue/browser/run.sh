#!/usr/bin/env bash
# Lints the catalogue's script, and tests its page in headless Chromium.
# Needs Node.js and `chromium` on PATH (or CHROMIUM). Screenshots go to target/catalogue-browser.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$here/../../.."
work=$PWD/target/catalogue-browser
script=$PWD/tool-runtime/catalogue/src/page/page.js
CHROMIUM=${CHROMIUM:-$(command -v chromium)} || { echo "install chromium, or set CHROMIUM" >&2; exit 1; }
export CHROMIUM

mkdir -p "$work"
TOOL_RUNTIME_PAGES=$work cargo test -q --workspace --test catalogue -- --ignored write_pages
cp "$here"/{package.json,page.test.mjs} "$work"
cd "$work"
npm install --silent --no-audit --no-fund
npx tsc --noEmit --allowJs --checkJs --strict --target es2022 --moduleDetection force "$script"
npx oxlint --deny-warnings "$script" "$here/page.test.mjs"
node --test page.test.mjs
