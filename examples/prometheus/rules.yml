# Written by `prunewatch dashboards export`, from the thresholds under `alerts:` in the configuration.
groups:
  - name: prunewatch
    rules:
      - alert: PrunewatchMismatch
        expr: max by (source, table) (last_over_time(prunewatch_paging_incidents[4m])) >= 1
        labels:
          severity: page
        annotations:
          summary: Pruning gave a wrong answer
          description: A query's answer differs from its rerun with pruning off.
          runbook_url: http://127.0.0.1:4318/runbook#mismatch
      - alert: PrunewatchFalseMetadata
        expr: max by (source, table) (last_over_time(prunewatch_warning_incidents[4m])) >= 1
        labels:
          severity: warning
        annotations:
          summary: Metadata is false
          description: The audit found a claim that the data contradicts. No sampled query has hit it yet.
          runbook_url: http://127.0.0.1:4318/runbook#false-metadata
      - alert: PrunewatchSilentCollector
        expr: |-
          max by (source, table) (last_over_time(prunewatch_silence_seconds[4m])) >= 900
          and max by (source, table) (last_over_time(prunewatch_traffic_steady[4m])) >= 1
        for: 300s
        labels:
          severity: warning
        annotations:
          summary: Spans have stopped arriving
          description: No span has arrived for {{ $value | humanizeDuration }}, so no query is being checked.
          runbook_url: http://127.0.0.1:4318/runbook#silent-collector
      - alert: PrunewatchGrowingBacklog
        expr: |-
          max by (source, table) (last_over_time(prunewatch_backlog_age_seconds[4m])) >= 900
          and max by (source, table) (last_over_time(prunewatch_backlog_samples[4m])) >= 50
          and max by (source, table) (last_over_time(prunewatch_backlog_growth_samples[4m])) >= 0
        for: 300s
        labels:
          severity: warning
        annotations:
          summary: Reruns are falling behind
          description: The oldest sample has waited {{ $value | humanizeDuration }} for its rerun, and the queue is not shrinking.
          runbook_url: http://127.0.0.1:4318/runbook#growing-backlog
      - alert: PrunewatchShedSamples
        expr: max by (source, table) (last_over_time(prunewatch_recently_shed_samples[4m])) >= 1
        for: 300s
        labels:
          severity: warning
        annotations:
          summary: Samples are being dropped
          description: "The backlog was full. Samples dropped without a rerun in the last half hour: {{ $value }}."
          runbook_url: http://127.0.0.1:4318/runbook#shed-samples
      - alert: PrunewatchFallingCoverage
        expr: max by (source, table) (last_over_time(prunewatch_coverage_drop_ratio[4m])) >= 0.25
        for: 300s
        labels:
          severity: warning
        annotations:
          summary: Coverage is falling
          description: A further {{ $value | humanizePercentage }} of queries go unchecked, against the same shapes over the day before.
          runbook_url: http://127.0.0.1:4318/runbook#falling-coverage
      - alert: PrunewatchUnverifiedDrop
        expr: max by (source, table) (last_over_time(prunewatch_unverified_bytes_drop_ratio[4m])) >= 0.8
        for: 300s
        labels:
          severity: warning
        annotations:
          summary: Bytes read fell sharply, unverified
          description: A query shape reads {{ $value | humanizePercentage }} less than it did, and no rerun or audit shows that it may.
          runbook_url: http://127.0.0.1:4318/runbook#unverified-drop
      - alert: PrunewatchDrill
        expr: max by (source, table) (last_over_time(prunewatch_drill_id[4m])) >= 1
        labels:
          severity: drill
        annotations:
          summary: This is a drill
          description: Drill {{ $value }} planted a fault in scratch data, and it was caught. Nothing is wrong with your data.
          runbook_url: http://127.0.0.1:4318/runbook#drill
      - alert: PrunewatchWebhookFailing
        expr: max by (source, table) (last_over_time(prunewatch_undelivered_notice_age_seconds[4m])) >= 600
        labels:
          severity: warning
        annotations:
          summary: The webhook does not take notices
          description: A notice has waited {{ $value | humanizeDuration }} to be delivered.
          runbook_url: http://127.0.0.1:4318/runbook#webhook-failing
      - alert: PrunewatchNoReconciler
        expr: max by (source, table) (last_over_time(prunewatch_reconciler_absence_seconds[4m])) >= 600
        for: 120s
        labels:
          severity: warning
        annotations:
          summary: No reconciler is running
          description: Nothing has been rerun, audited or sent to the webhook for {{ $value | humanizeDuration }}.
          runbook_url: http://127.0.0.1:4318/runbook#no-reconciler
      - alert: PrunewatchServiceDown
        expr: absent(prunewatch_drill_id)
        for: 3m
        labels:
          severity: page
        annotations:
          summary: prunewatch cannot be scraped
          description: No other alert can fire. Check the service, its store and the scrape's token. The runbook is also docs/runbook.md.
          runbook_url: http://127.0.0.1:4318/runbook#service-down
