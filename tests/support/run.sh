#!/usr/bin/env bash
# Lints the support example's script, and tests the service in headless Chromium.
# Needs Node.js and `chromium` on PATH (or CHROMIUM). It shares the catalogue test's packages and
# folder, target/catalogue-browser, where its screenshots go.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD
work=$root/target/catalogue-browser
CHROMIUM=${CHROMIUM:-$(command -v chromium)} || { echo "install chromium, or set CHROMIUM" >&2; exit 1; }
export CHROMIUM SERVICE=${CARGO_TARGET_DIR:-$root/target}/debug/examples/support

cargo build -q --workspace --example support
mkdir -p "$work"
cp tests/catalogue/browser/package.json tests/support/service.test.mjs "$work"
cd "$work"
npm install --silent --no-audit --no-fund
npx tsc --noEmit --allowJs --checkJs --strict --target es2022 --module es2022 --moduleDetection force "$root/examples/support/web/page.js"
npx oxlint --deny-warnings "$root/examples/support/web/page.js" "$root/tests/support/service.test.mjs"
node --test service.test.mjs
