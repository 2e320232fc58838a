# Prometheus alert rules for pixhook. They expect the scrape job to be named `pixhook`.
# Every node reports the same queue, so rules on it take the maximum, never the sum.
groups:
  - name: pixhook
    rules:
      - alert: PixhookNodeDown
        expr: up{job="pixhook"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: It has stopped, the scrape token was revoked, or it has not reached PostgreSQL since its first scrape. Try its /readyz.

      - alert: PixhookDatabaseDown
        # A figure that could not be read is NaN, and only NaN differs from itself.
        expr: pixhook_paused != pixhook_paused
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot read its database"
          description: It can neither accept nor send. Its log has the cause. Do not restart it, since it holds results to write.

      - alert: PixhookNotSending
        expr: max(pixhook_oldest_due_delivery_age_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A delivery has been due for {{ $value | humanizeDuration }}
          description: No sending node is taking up work, and Owem deliveries will soon expire. Start a worker.

      - alert: PixhookDeliveriesExpired
        expr: sum(increase(pixhook_deliveries_finished_total{status="expired"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: Deliveries expired without being sent
          description: Find why their first attempt was late, then replay them.

      - alert: PixhookTemplateFailing
        expr: sum(increase(pixhook_deliveries_finished_total{reason="bad_template"}[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A dialect's file cannot write some requests, so they were not sent
          description: Their attempts name the line and the cause. Add a corrected version, then run `pixhook replay --reason bad_template`.

      - alert: PixhookRefusingEvents
        expr: sum(rate(pixhook_publishes_refused_total[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Publishers are getting 503
          description: PostgreSQL is failing or cannot keep up. The nodes' logs name the cause.

      - alert: PixhookOwnFaults
        expr: sum by (instance) (rate(pixhook_attempts_total{result="internal"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot make requests"
          description: The egress proxy is down, or the node is out of sockets. Its log names the cause.

      - alert: PixhookOutcomesRefused
        expr: sum by (instance) (increase(pixhook_outcomes_refused_total[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: PostgreSQL refused an attempt's record from {{ $labels.instance }}
          description: That attempt is missing from the history, and its delivery may be sent again. The log names it.

      - alert: PixhookBrakeOn
        expr: max(pixhook_paused) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The emergency brake is still on
          description: Nothing is sent until an operator resumes.

      - alert: PixhookSlowFirstAttempts
        expr: histogram_quantile(0.5, sum by (le) (rate(pixhook_first_attempt_seconds_bucket[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Half of all first attempts wait over {{ $value | humanizeDuration }}
          description: The nodes are full, or a busy endpoint is at its cap. Compare requests in flight with held deliveries.

      - alert: PixhookMostAttemptsFail
        expr: >
          sum(rate(pixhook_attempts_total{result!="success"}[5m])) / sum(rate(pixhook_attempts_total[5m])) > 0.5
          and on () max(pixhook_webhooks_failing) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of attempts fail, at many endpoints"
          description: So many rarely fail together. Check DNS, the firewall and the root certificates on this side.

      - alert: PixhookDeliveriesFailed
        expr: sum(increase(pixhook_deliveries_finished_total{reason=~"attempts_exhausted|endpoint_.*"}[1h])) > 0
        labels: { severity: info }
        annotations:
          summary: pixhook has given up on some deliveries
          description: Tell their merchants, and replay them once the endpoints are mended.

      - alert: PixhookManyHeld
        expr: max(pixhook_deliveries_held) > 10000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} deliveries are held"
          description: An endpoint is slow, dead or paused. The console lists failing webhooks with their backlogs.

      - alert: PixhookFeedBehind
        expr: max(pixhook_feed_lag_seconds) > 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The event feed is {{ $value | humanizeDuration }} behind
          description: A transaction that has written is still open in some database of the server. Find it in pg_stat_activity or pg_prepared_xacts, and end it.

      - alert: PixhookArchiveBehind
        expr: max(pixhook_archive_overdue_seconds) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The archive is {{ $value | humanizeDuration }} overdue
          description: Old events are not being removed in time, so the database grows. `pixhook status` names the cause, if a node has failed.

      - alert: PixhookArchiveFailing
        expr: max_over_time(pixhook_archive_failing[5m]) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot archive"
          description: The store is down or full, or this node's PIXHOOK_ARCHIVE_URL is missing or wrong. Its log names the cause.

      - alert: PixhookPoolFull
        expr: sum by (instance) (pixhook_pool_connections{state="busy"}) >= sum by (instance) (pixhook_pool_max_connections)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is using all its database connections"
          description: Look for slow statements or locks in PostgreSQL before enlarging the pool.

      - alert: PixhookClientCertificateExpiring
        expr: pixhook_client_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: The client certificate of {{ $labels.instance }} has under 14 days left
          description: Replace its two files. No restart is needed.
