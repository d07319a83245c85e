rule_files: [../charts/conclave/files/alerts.yaml]

tests:
  - name: a healthy server with a short outage and ordinary refusals fires nothing
    interval: 1m
    input_series:
      - {series: 'conclave_store_up{job="c"}', values: 1x10 0 1x30}
      - {series: 'conclave_queue_lag_seconds{job="c",queue="checks"}', values: 0x10 200 200 0x30}
      - {series: 'conclave_queue_lag_seconds{job="c",queue="comments"}', values: 600x40}
      - {series: 'conclave_queue_parked{job="c",queue="inbox"}', values: 0x40}
      - {series: 'conclave_oldest_offer_seconds{job="c"}', values: 900x40}
      - {series: 'conclave_turns_total{job="c",kind="review",outcome="expired"}', values: 0x10 1x30}
      - {series: 'conclave_turns_total{job="c",kind="review",outcome="submitted"}', values: 0+5x40}
      - {series: 'conclave_github_quota_remaining{job="c"}', values: 4000x40}
      - {series: 'conclave_github_requests_total{job="c",status="304"}', values: 0+10x40}
      - {series: 'conclave_github_requests_total{job="c",status="404"}', values: 0+10x40}
      - {series: 'conclave_http_requests_total{job="c",status="409"}', values: 0+100x40}
      - {series: 'conclave_http_requests_total{job="c",status="503"}', values: 0+1x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: each lasting fault fires its alert once, however many replicas report it
    interval: 1m
    input_series:
      - {series: 'conclave_store_up{job="c",instance="a"}', values: 1x40}
      - {series: 'conclave_store_up{job="c",instance="b"}', values: 0x40}
      - {series: 'conclave_queue_lag_seconds{job="c",instance="a",queue="checks"}', values: 0+60x40}
      - {series: 'conclave_queue_lag_seconds{job="c",instance="b",queue="checks"}', values: 0+60x40}
      - {series: 'conclave_queue_lag_seconds{job="c",queue="hunts"}', values: 0+60x40}
      - {series: 'conclave_queue_parked{job="c",queue="inbox"}', values: 1x40}
      - {series: 'conclave_oldest_offer_seconds{job="c"}', values: 1800+60x40}
      - {series: 'conclave_turns_total{job="c",kind="review",outcome="expired"}', values: 0+1x40}
      - {series: 'conclave_github_quota_remaining{job="c"}', values: 10x40}
      - {series: 'conclave_github_requests_total{job="c",status="200"}', values: 0+10x40}
      - {series: 'conclave_github_requests_total{job="c",status="401"}', values: 0+10x40}
      - {series: 'conclave_http_requests_total{job="c",status="202"}', values: 0+10x40}
      - {series: 'conclave_http_requests_total{job="c",status="503"}', values: 0+10x40}
    promql_expr_test:
      - expr: count by (alertname, severity, queue) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {value: 1, labels: '{alertname="ConclaveStoreDown",severity="critical"}'}
          - {value: 1, labels: '{alertname="ConclaveChecksLate",severity="critical",queue="checks"}'}
          - {value: 1, labels: '{alertname="ConclaveQueueLate",severity="warning",queue="hunts"}'}
          - {value: 1, labels: '{alertname="ConclaveJobsParked",severity="warning",queue="inbox"}'}
          - {value: 1, labels: '{alertname="ConclaveNoReviewer",severity="warning"}'}
          - {value: 1, labels: '{alertname="ConclaveLocksExpiring",severity="warning"}'}
          - {value: 1, labels: '{alertname="ConclaveGitHubQuotaLow",severity="warning"}'}
          - {value: 1, labels: '{alertname="ConclaveGitHubFailing",severity="warning"}'}
          - {value: 1, labels: '{alertname="ConclaveServerErrors",severity="warning"}'}

  - name: a server that stops reporting pages
    interval: 1m
    input_series:
      - {series: 'conclave_store_up{job="c"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: ConclaveDown, eval_time: 3m, exp_alerts: []}
      - alertname: ConclaveDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No conclave replica is reporting, so required checks are stuck."}
