# Shared by the scripts beside it. It moves to a scratch folder with sample data, which is removed at the end.
set -euo pipefail
examples=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
main=$examples/../dist/cli/main.js

# An example never touches your own service, store or signing key.
unset DATABASE_URL PRUNEWATCH_URL PRUNEWATCH_TOKEN
scratch=$(mktemp -d)
export XDG_CONFIG_HOME=$scratch
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$examples/prunewatch.yaml" .
node "$examples/write-orders.js"

prunewatch() {
  printf '\n$ prunewatch %s\n' "$*" >&2
  node "$main" "$@"
}

# Tries a command until it succeeds, for up to a minute.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "Gave up waiting for: $*" >&2; exit 1; }
    sleep 0.3
  done
}

# `prunewatch serve` in the background, on a free port that later commands find in PRUNEWATCH_URL.
start_service() {
  node "$main" serve --port 0 >service.log &
  eventually grep 'listening on' service.log
  PRUNEWATCH_URL=$(sed -n 's/.*listening on \([^"]*\).*/\1/p' service.log)
  export PRUNEWATCH_URL
}

has_matches() { prunewatch status --json | grep -E "\"match\": $1\b"; }

# Leaves the console up when somebody is at the keyboard.
offer_page() {
  if [ -t 0 ]; then read -rp $'\n'"See $PRUNEWATCH_URL$1, and press Enter to finish. "; fi
}
