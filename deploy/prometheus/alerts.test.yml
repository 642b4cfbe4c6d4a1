# scripts/test-alerts runs these. Time starts at 0, and each corpus ticks hourly.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a corpus that misses a turn is stale, and one that keeps publishing is not
    interval: 1m
    input_series:
      - {series: 'pgtrawl_database_up', values: 1x240}
      - {series: 'pgtrawl_published_age_seconds{corpus="stuck"}', values: 0+60x240}
      - {series: 'pgtrawl_schedule_stale_timestamp_seconds{corpus="stuck"}', values: 7200x240}
      - {series: 'pgtrawl_schedule_next_run_timestamp_seconds{corpus="stuck"}', values: 3600x240}
      - {series: 'pgtrawl_schedule_stale_timestamp_seconds{corpus="new"}', values: 7200x240}
      - {series: 'pgtrawl_published_age_seconds{corpus="well"}', values: 0+60x59 0+60x59 0+60x59 0+60x59}
      - {series: 'pgtrawl_schedule_stale_timestamp_seconds{corpus="well"}', values: 7200x59 10800x59 14400x59 18000x59}
      - {series: 'pgtrawl_schedule_next_run_timestamp_seconds{corpus="well"}', values: 3600x59 7200x59 10800x59 14400x59}
      - {series: 'pgtrawl_published_age_seconds{corpus="unscheduled"}', values: 0+60x240}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}
    alert_rule_test:
      - alertname: PgtrawlCorpusStale
        eval_time: 3h
        exp_alerts:
          - exp_labels: {corpus: stuck, severity: critical}
            exp_annotations: {summary: "stuck was last published 3h 0m 0s ago, and has missed a turn"}
      - alertname: PgtrawlCorpusUnpublished
        eval_time: 3h
        exp_alerts:
          - exp_labels: {corpus: new, severity: critical}
            exp_annotations: {summary: "new is past its second tick, and has never been published"}
      - alertname: PgtrawlRunOverdue
        eval_time: 3h
        exp_alerts:
          - exp_labels: {corpus: stuck, severity: warning}
            exp_annotations: {summary: "The next run of stuck waits for a worker, or for the last run to end"}

  - name: trouble fires once it has lasted, and ends when it is over
    interval: 1m
    input_series:
      - {series: 'pgtrawl_database_up', values: 1x60}
      - {series: 'pgtrawl_schedule_problem{corpus="kb"}', values: 1x40 0x20}
      - {series: 'pgtrawl_failing_webhooks{corpus="kb"}', values: 2x40 0x20}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 4m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing", corpus="kb"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="PgtrawlRunProblem"}', value: 1}
          - {labels: '{alertname="PgtrawlWebhookFailing"}', value: 1}
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}

  - name: neither a lost database nor a lost server is silent
    interval: 1m
    input_series:
      - {series: 'pgtrawl_database_up', values: 0x20 1x10 stale}
    alert_rule_test:
      - alertname: PgtrawlUnobserved
        eval_time: 15m
        exp_alerts: &unobserved
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "`pgtrawl serve` or its database is down"}
      - {alertname: PgtrawlUnobserved, eval_time: 25m, exp_alerts: []}
      - {alertname: PgtrawlUnobserved, eval_time: 50m, exp_alerts: *unobserved}
