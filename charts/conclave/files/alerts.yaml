# Prometheus alert rules. The chart wraps them in a PrometheusRule; the file also loads as it is.
# Queue and thread gauges describe the shared store, so replicas are combined by max, never by sum.
groups:
  - name: conclave
    rules:
      - alert: ConclaveDown
        expr: absent(conclave_store_up)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No conclave replica is reporting, so required checks are stuck.
      - alert: ConclaveStoreDown
        expr: min by (job) (conclave_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot reach its store, and answers webhooks with 503.
      - alert: ConclaveChecksLate
        expr: max by (job, queue) (conclave_queue_lag_seconds{queue=~"inbox|checks"}) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.queue }} queue is over 2 minutes behind, so checks are out of date.
      - alert: ConclaveQueueLate
        expr: max by (job, queue) (conclave_queue_lag_seconds{queue!~"inbox|checks"}) > 900
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.queue }} queue is over 15 minutes behind.
      - alert: ConclaveJobsParked
        expr: max by (job, queue) (conclave_queue_parked) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobs of the {{ $labels.queue }} queue kept failing and were parked.
      - alert: ConclaveNoReviewer
        expr: max by (job) (conclave_oldest_offer_seconds) > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A turn has waited over 30 minutes for a reviewer.
      - alert: ConclaveLocksExpiring
        expr: sum by (job) (increase(conclave_turns_total{outcome="expired"}[1h])) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reviewers keep dying or hanging in their turns.
      - alert: ConclaveGitHubQuotaLow
        expr: min by (job) (conclave_github_quota_remaining) < 250
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An installation has under 250 GitHub requests left this hour.
      - alert: ConclaveGitHubFailing
        expr: |
          sum by (job) (rate(conclave_github_requests_total{status!~"[23]..|404|409|422"}[10m]))
            / sum by (job) (rate(conclave_github_requests_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the calls to GitHub fail or are refused.
      - alert: ConclaveServerErrors
        expr: |
          sum by (job) (rate(conclave_http_requests_total{status=~"5.."}[5m]))
            / sum by (job) (rate(conclave_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests end in a server error.
