#!/usr/bin/env bash
# From nothing to a drill alert.
source "$(dirname "$0")/common.sh"

# Look at the table, with no service.
prunewatch audit ./orders
prunewatch check --table orders=./orders "SELECT sum(total) FROM orders WHERE day = DATE '2027-01-15'"

# Say where alerts go. Yours would be a Slack incoming webhook.
node "$examples/webhook-receiver.js" >received.log &
eventually grep http received.log
echo "alerts: { webhook: \"$(head -n 1 received.log)\" }" >>prunewatch.yaml
start_service

# Report one query through the client, and one as any OpenTelemetry SDK would.
node "$examples/app.js"
curl -sS --fail-with-body -H 'Content-Type: application/json' --data-binary "@$examples/span.json" "$PRUNEWATCH_URL/v1/traces" >/dev/null
eventually has_matches 2
prunewatch status
prunewatch doctor

prunewatch drill
printf '\nThe webhook was sent:\n'
tail -n +2 received.log
offer_page /
