#!/usr/bin/env bash
# Finds out why a query reads everything, and compares the table's layout with a better one.
source "$(dirname "$0")/common.sh"

prunewatch layout ./orders --where "day = DATE '2027-01-15'"

# Record the workload on the layout as it is, and ask what would suit it.
start_service
prunewatch label by-customer --source lake --table orders
node "$examples/app.js"
eventually has_matches 1
prunewatch advise --source lake --table orders

# Rewrite the table as a backfill, which proves that no row changed. Then run the same workload.
prunewatch backfill begin sort-by-day --source lake --table orders --by analyst \
  --reason "Queries filter on day" --expect-unchanged --no-appends --layout-version by-day
node "$examples/write-orders.js" --sort-by day
prunewatch backfill end sort-by-day
node "$examples/app.js"
eventually has_matches 2

# The console's Layouts page compares the two.
printf '\nThe comparison, as CSV:\n'
curl -sS --fail-with-body "$PRUNEWATCH_URL/panels/comparison.csv?range=1h"
offer_page /layouts
