# promtool test rules examples/prometheus/rules.test.yml
rule_files: [rules.yml]

tests:
  - name: a fresh install raises nothing
    interval: 1m
    input_series:
      - &up { series: 'prunewatch_drill_id{instance="a"}', values: 0+0x60 }
      - { series: prunewatch_undelivered_notice_age_seconds, values: 0+0x60 }
      - { series: prunewatch_reconciler_absence_seconds, values: 50+0x60 }
    promql_expr_test:
      - &nothing { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: nor do a quiet source, a short or shrinking queue, small changes and muted incidents
    interval: 1m
    input_series:
      - *up
      - { series: 'prunewatch_silence_seconds{source="nightly"}', values: 3600+60x60 }
      - { series: 'prunewatch_traffic_steady{source="nightly"}', values: 0+0x60 }
      - { series: 'prunewatch_silence_seconds{source="busy"}', values: 2+0x60 }
      - { series: 'prunewatch_traffic_steady{source="busy"}', values: 1+0x60 }
      - { series: 'prunewatch_backlog_age_seconds{source="nightly"}', values: 3600+60x60 }
      - { series: 'prunewatch_backlog_samples{source="nightly"}', values: 5+0x60 }
      - { series: 'prunewatch_backlog_growth_samples{source="nightly"}', values: 5+0x60 }
      - { series: 'prunewatch_backlog_age_seconds{source="busy"}', values: 3600+60x60 }
      - { series: 'prunewatch_backlog_samples{source="busy"}', values: 9000-10x60 }
      - { series: 'prunewatch_backlog_growth_samples{source="busy"}', values: -300+0x60 }
      - { series: 'prunewatch_coverage_drop_ratio{source="busy",table="orders"}', values: 0.2+0x60 }
      - { series: 'prunewatch_unverified_bytes_drop_ratio{source="busy",table="orders"}', values: 0.7+0x60 }
      - { series: 'prunewatch_muted_incidents{source="busy",table="orders"}', values: 1+0x60 }
      - { series: 'prunewatch_paging_incidents{source="busy",table="orders"}', values: 0+0x60 }
    promql_expr_test: [*nothing]

  - name: a mismatch pages once for two processes, holds through failed scrapes, and ends
    interval: 1m
    input_series:
      - *up
      - { series: 'prunewatch_paging_incidents{instance="a",source="lake",table="orders"}', values: 0 1 1 stale _ 1 0 }
      - { series: 'prunewatch_paging_incidents{instance="b",source="lake",table="orders"}', values: 0 1 1 stale _ 1 0 }
    alert_rule_test:
      - { alertname: PrunewatchMismatch, eval_time: 0m }
      - &paged
        alertname: PrunewatchMismatch
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: page, source: lake, table: orders }
            exp_annotations:
              summary: Pruning gave a wrong answer
              description: A query's answer differs from its rerun with pruning off.
              runbook_url: http://127.0.0.1:4318/runbook#mismatch
      - { <<: *paged, eval_time: 4m }
      - { alertname: PrunewatchMismatch, eval_time: 6m }

  - name: each of the others fires, the slow ones only after they have lasted
    interval: 1m
    input_series:
      - { series: prunewatch_drill_id, values: 7+0x10 }
      - { series: 'prunewatch_warning_incidents{source="lake",table="orders"}', values: 2+0x10 }
      - { series: 'prunewatch_silence_seconds{source="lake"}', values: 900+60x10 }
      - { series: 'prunewatch_traffic_steady{source="lake"}', values: 1+0x10 }
      - { series: 'prunewatch_backlog_age_seconds{source="lake"}', values: 900+60x10 }
      - { series: 'prunewatch_backlog_samples{source="lake"}', values: 50+10x10 }
      - { series: 'prunewatch_backlog_growth_samples{source="lake"}', values: 50+10x10 }
      - { series: 'prunewatch_coverage_drop_ratio{source="lake",table="orders"}', values: 0.4+0x10 }
      - { series: 'prunewatch_unverified_bytes_drop_ratio{source="lake",table="orders"}', values: 0.95+0x10 }
      - { series: prunewatch_undelivered_notice_age_seconds, values: 600+60x10 }
      - { series: prunewatch_reconciler_absence_seconds, values: 600+60x10 }
    promql_expr_test:
      - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="PrunewatchFalseMetadata",severity="warning"}', value: 1 }
          - { labels: '{alertname="PrunewatchDrill",severity="drill"}', value: 1 }
          - { labels: '{alertname="PrunewatchWebhookFailing",severity="warning"}', value: 1 }
          - { labels: '{alertname="PrunewatchNoReconciler",severity="warning"}', value: 1 }
    alert_rule_test:
      - alertname: PrunewatchSilentCollector
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, source: lake }
            exp_annotations:
              summary: Spans have stopped arriving
              description: No span has arrived for 20m 0s, so no query is being checked.
              runbook_url: http://127.0.0.1:4318/runbook#silent-collector
      - alertname: PrunewatchGrowingBacklog
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, source: lake }
            exp_annotations:
              summary: Reruns are falling behind
              description: The oldest sample has waited 20m 0s for its rerun, and the queue is not shrinking.
              runbook_url: http://127.0.0.1:4318/runbook#growing-backlog
      - alertname: PrunewatchFallingCoverage
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, source: lake, table: orders }
            exp_annotations:
              summary: Coverage is falling
              description: A further 40% of queries go unchecked, against the same shapes over the day before.
              runbook_url: http://127.0.0.1:4318/runbook#falling-coverage
      - alertname: PrunewatchUnverifiedDrop
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, source: lake, table: orders }
            exp_annotations:
              summary: Bytes read fell sharply, unverified
              description: A query shape reads 95% less than it did, and no rerun or audit shows that it may.
              runbook_url: http://127.0.0.1:4318/runbook#unverified-drop

  - name: the service is down only when no process answers
    interval: 1m
    input_series:
      - { series: 'prunewatch_drill_id{instance="a"}', values: 0 stale }
      - { series: 'prunewatch_drill_id{instance="b"}', values: 0+0x9 stale }
    promql_expr_test:
      - { <<: *nothing, eval_time: 9m }
      - expr: ALERTS
        eval_time: 13m
        exp_samples:
          - { labels: 'ALERTS{alertname="PrunewatchServiceDown",alertstate="firing",severity="page"}', value: 1 }
