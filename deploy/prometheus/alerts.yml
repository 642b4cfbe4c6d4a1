# For the /metrics of `pgtrawl serve`. Name this file under `rule_files` in prometheus.yml.
groups:
  - name: pgtrawl
    rules:
      - alert: PgtrawlCorpusStale
        expr: pgtrawl_published_age_seconds and time() > pgtrawl_schedule_stale_timestamp_seconds
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.corpus }} was last published {{ $value | humanizeDuration }} ago, and has missed a turn"

      - alert: PgtrawlCorpusUnpublished
        expr: time() > pgtrawl_schedule_stale_timestamp_seconds unless pgtrawl_published_age_seconds
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.corpus }} is past its second tick, and has never been published"

      - alert: PgtrawlRunProblem
        expr: pgtrawl_schedule_problem == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The last run of {{ $labels.corpus }} went wrong; `pgtrawl status` says how"

      - alert: PgtrawlRunOverdue
        expr: time() - pgtrawl_schedule_next_run_timestamp_seconds > 3600
        labels:
          severity: warning
        annotations:
          summary: "The next run of {{ $labels.corpus }} waits for a worker, or for the last run to end"

      - alert: PgtrawlWebhookFailing
        expr: pgtrawl_failing_webhooks > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The webhook of {{ $labels.corpus }} fails; the workers' logs say why"

      # The rules above are silent without their metrics.
      - alert: PgtrawlUnobserved
        expr: pgtrawl_database_up == 0 or absent(pgtrawl_database_up)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "`pgtrawl serve` or its database is down"
