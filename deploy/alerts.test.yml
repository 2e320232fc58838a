# Run with: promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy node with one failing merchant raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="pixhook",instance="a"}', values: 1x20 }
      - { series: 'pixhook_oldest_due_delivery_age_seconds{instance="a"}', values: 0.2x20 }
      - { series: 'pixhook_deliveries_finished_total{status="expired",reason="expiry_guard"}', values: 7x20 }
      - { series: 'pixhook_deliveries_finished_total{status="failed",reason="cancelled"}', values: 0+5x20 }
      - { series: 'pixhook_publishes_refused_total{cause="database"}', values: 0x20 }
      - { series: 'pixhook_attempts_total{instance="a",result="success"}', values: 0+10x20 }
      - { series: 'pixhook_attempts_total{instance="a",result="timeout"}', values: 0+90x20 }
      - { series: 'pixhook_attempts_total{instance="a",result="internal"}', values: 0x20 }
      - { series: 'pixhook_webhooks_failing{instance="a"}', values: 1x20 }
      - { series: 'pixhook_paused{instance="a"}', values: 0x20 }
      - { series: 'pixhook_feed_lag_seconds{instance="a"}', values: 0.01x9 90 0.01x9 }
      - { series: 'pixhook_archive_overdue_seconds{instance="a"}', values: 0x9 3 0x9 }
      - { series: 'pixhook_archive_failing{instance="a"}', values: 0x9 1 0x9 }
      - { series: 'pixhook_first_attempt_seconds_bucket{le="1"}', values: 0+99x20 }
      - { series: 'pixhook_first_attempt_seconds_bucket{le="+Inf"}', values: 0+100x20 }
      - { series: 'pixhook_deliveries_held{instance="a"}', values: 6000x20 }
      - { series: 'pixhook_deliveries_held{instance="b"}', values: 6000x20 }
      - { series: 'pixhook_pool_connections{instance="a",state="busy"}', values: 2x20 }
      - { series: 'pixhook_pool_connections{instance="a",state="idle"}', values: 8x20 }
      - { series: 'pixhook_pool_max_connections{instance="a"}', values: 10x20 }
      - { series: 'pixhook_client_certificate_expiry_timestamp_seconds{instance="a"}', values: 9000000x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 20m, exp_samples: [] }

  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="pixhook",instance="b"}', values: 0x20 }
      - { series: 'pixhook_oldest_due_delivery_age_seconds{instance="a"}', values: 0+60x20 }
      - { series: 'pixhook_deliveries_finished_total{status="expired",reason="expiry_guard"}', values: 0x14 1x5 }
      - { series: 'pixhook_deliveries_finished_total{status="failed",reason="attempts_exhausted"}', values: 0x14 1x5 }
      - { series: 'pixhook_deliveries_finished_total{status="failed",reason="bad_template"}', values: 0x14 1x5 }
      - { series: 'pixhook_publishes_refused_total{cause="database"}', values: 0+5x20 }
      - { series: 'pixhook_attempts_total{instance="a",result="success"}', values: 0+10x20 }
      - { series: 'pixhook_attempts_total{instance="a",result="internal"}', values: 0+90x20 }
      - { series: 'pixhook_outcomes_refused_total{instance="a"}', values: 0x14 1x5 }
      - { series: 'pixhook_webhooks_failing{instance="a"}', values: 40x20 }
      - { series: 'pixhook_paused{instance="a"}', values: 1x20 }
      - { series: 'pixhook_paused{instance="c"}', values: _x16 NaN NaN NaN NaN NaN }
      - { series: 'pixhook_feed_lag_seconds{instance="a"}', values: 0+60x20 }
      - { series: 'pixhook_archive_overdue_seconds{instance="a"}', values: 0+60x20 }
      - { series: 'pixhook_archive_failing{instance="a"}', values: 1x9 0 1x9 }
      - { series: 'pixhook_first_attempt_seconds_bucket{le="15"}', values: 0+1x20 }
      - { series: 'pixhook_first_attempt_seconds_bucket{le="+Inf"}', values: 0+100x20 }
      - { series: 'pixhook_deliveries_held{instance="a"}', values: 50000x20 }
      - { series: 'pixhook_pool_connections{instance="a",state="busy"}', values: 10x20 }
      - { series: 'pixhook_pool_max_connections{instance="a"}', values: 10x20 }
      - { series: 'pixhook_client_certificate_expiry_timestamp_seconds{instance="a"}', values: 600000x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="PixhookNodeDown"}', value: 1 }
          - { labels: '{alertname="PixhookDatabaseDown"}', value: 1 }
          - { labels: '{alertname="PixhookNotSending"}', value: 1 }
          - { labels: '{alertname="PixhookDeliveriesExpired"}', value: 1 }
          - { labels: '{alertname="PixhookTemplateFailing"}', value: 1 }
          - { labels: '{alertname="PixhookRefusingEvents"}', value: 1 }
          - { labels: '{alertname="PixhookOwnFaults"}', value: 1 }
          - { labels: '{alertname="PixhookOutcomesRefused"}', value: 1 }
          - { labels: '{alertname="PixhookBrakeOn"}', value: 1 }
          - { labels: '{alertname="PixhookSlowFirstAttempts"}', value: 1 }
          - { labels: '{alertname="PixhookMostAttemptsFail"}', value: 1 }
          - { labels: '{alertname="PixhookDeliveriesFailed"}', value: 1 }
          - { labels: '{alertname="PixhookManyHeld"}', value: 1 }
          - { labels: '{alertname="PixhookFeedBehind"}', value: 1 }
          - { labels: '{alertname="PixhookArchiveBehind"}', value: 1 }
          - { labels: '{alertname="PixhookArchiveFailing"}', value: 1 }
          - { labels: '{alertname="PixhookPoolFull"}', value: 1 }
          - { labels: '{alertname="PixhookClientCertificateExpiring"}', value: 1 }
