#!/usr/bin/env bash
# An engineer makes a backfill, and an auditor checks and signs it off. With --tokens, each has a token of their own.
source "$(dirname "$0")/common.sh"

if [ "${1-}" = --tokens ]; then
  ENGINEER_TOKEN=$(node -p 'crypto.randomUUID()')
  AUDITOR_TOKEN=$(node -p 'crypto.randomUUID()')
  export ENGINEER_TOKEN AUDITOR_TOKEN
  cat >>prunewatch.yaml <<'YAML'
tokens:
  - { name: engineer, role: operate, token: "${ENGINEER_TOKEN}" }
  - { name: auditor, role: sign_off, token: "${AUDITOR_TOKEN}" }
YAML
fi
start_service

export PRUNEWATCH_TOKEN=${ENGINEER_TOKEN-}
prunewatch backfill begin add-tax --source lake --table orders --by engineer \
  --reason "December was loaded without tax" --where "month = '2026-12'" --no-appends
node "$examples/write-orders.js" --tax 0.2 2026-12
prunewatch backfill end add-tax --by engineer

export PRUNEWATCH_TOKEN=${AUDITOR_TOKEN-}
prunewatch backfill key >signer.txt
prunewatch backfill sign-off add-tax --by auditor
prunewatch backfill report add-tax --html add-tax.html
prunewatch backfill verify add-tax.html
# The report and the key are enough to check it later, with no service.
prunewatch backfill verify add-tax.html --key signer.txt --offline
offer_page /backfills
