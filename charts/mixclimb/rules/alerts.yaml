groups:
  - name: mixclimb
    rules:
      - alert: MixclimbOperatorDown
        expr: absent(mixclimb_queue_length) or time() - max(mixclimb_last_resync_timestamp_seconds) > 900
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The operator is down, or cannot list its resources. Running steps go on, and no new one starts.
      - alert: MixclimbReconcileErrors
        expr: sum(rate(mixclimb_reconcile_errors_total[10m])) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The operator keeps failing to reach the bucket or the API server. Its log says which.
      - alert: MixclimbDefinitionsOutdated
        expr: max(mixclimb_definitions_outdated) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The CRDs are not those of the operator, so no step starts. Apply the chart's.
      - alert: MixclimbNamespaceNotServed
        expr: max by (namespace) (mixclimb_namespace_served) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The operator cannot list {{ $labels.namespace }}, so no step starts there. Its log says why."
      - alert: MixclimbStalled
        expr: max by (namespace, kind, name, reason) (mixclimb_resource_state{phase="Failed"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has stalled: {{ $labels.reason }}."
      - alert: MixclimbCannotStart
        expr: |
          max by (namespace, kind, name) (mixclimb_resource_state{reason=~"Waiting|WaitingForResource|Retrying|Queued"})
            unless max by (namespace, kind, name) (mixclimb_steps{state="running"}) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has run nothing for two hours."
      - alert: MixclimbManyRetries
        expr: sum by (namespace, kind, name, cause) (increase(mixclimb_retries_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} keeps losing attempts: {{ $labels.cause }}."
      - alert: MixclimbFaultyDeviceOrHang
        expr: sum by (namespace, kind, name, cause) (increase(mixclimb_retries_total{cause=~"faulty-device|hung"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} lost an attempt: {{ $labels.cause }}. Its events name the node."
      - alert: MixclimbBudgetNearlySpent
        expr: |
          max by (namespace, kind, name) (mixclimb_device_hours / mixclimb_budget_device_hours) > 0.9
            and max by (namespace, kind, name) (mixclimb_resource_state{phase="Running"})
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has spent over 90% of its device-hours."
      - alert: MixclimbRunHangs
        expr: max by (namespace, kind, name, run) (changes(mixclimb_run_progress_ratio[15m])) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.run }} of {{ $labels.namespace }}/{{ $labels.name }} is running but makes no progress."
      - alert: MixclimbManyQuarantined
        expr: |
          sum by (namespace, kind, name) (mixclimb_translation_documents{state="quarantined"})
            / (sum by (namespace, kind, name) (mixclimb_translation_documents{state="read"}) > 1000) > 0.05
            and max by (namespace, kind, name) (mixclimb_resource_state{phase="Running"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} quarantines over 5% of its documents."
