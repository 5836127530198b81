# For `promtool test rules`.
rule_files: [../../charts/mixclimb/rules/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: all is well, and a finished round is left alone
    interval: 1m
    input_series:
      - {series: mixclimb_queue_length, values: 0x200}
      - {series: mixclimb_last_resync_timestamp_seconds, values: 0+60x200}
      - {series: 'mixclimb_reconcile_errors_total{kind="Job"}', values: 3x200}
      - {series: mixclimb_definitions_outdated, values: 0x200}
      - {series: 'mixclimb_namespace_served{namespace="n"}', values: 1x200}
      - {series: 'mixclimb_resource_state{name="a", phase="Running", reason="Waiting"}', values: 1x200}
      - {series: 'mixclimb_steps{name="a", state="running"}', values: 2x200}
      - {series: 'mixclimb_run_progress_ratio{name="a", run="r"}', values: 0+0.001x200}
      - {series: 'mixclimb_retries_total{name="a", cause="interrupted"}', values: 0+0.1x200}
      - {series: 'mixclimb_resource_state{name="b", phase="Succeeded", reason="Succeeded"}', values: 1x200}
      - {series: 'mixclimb_device_hours{name="b"}', values: 99x200}
      - {series: 'mixclimb_budget_device_hours{name="b"}', values: 100x200}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 3h, exp_samples: []}
  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'mixclimb_reconcile_errors_total{kind="Job"}', values: 0+6x200}
      - {series: mixclimb_definitions_outdated, values: 1x200}
      - {series: 'mixclimb_namespace_served{namespace="n"}', values: 0x200}
      - {series: 'mixclimb_resource_state{namespace="n", kind="MixtureRound", name="a", phase="Failed", reason="BadInput"}', values: 1x200}
      - {series: 'mixclimb_resource_state{name="b", phase="Running", reason="Waiting"}', values: 1x200}
      - {series: 'mixclimb_steps{name="b", state="running"}', values: 0x200}
      - {series: 'mixclimb_retries_total{name="b", cause="infrastructure"}', values: 0+1x200}
      - {series: 'mixclimb_retries_total{name="b", cause="faulty-device"}', values: 0x170 1x30}
      - {series: 'mixclimb_resource_state{name="c", phase="Running", reason="Queued"}', values: 1x200}
      - {series: 'mixclimb_device_hours{name="b"}', values: 91x200}
      - {series: 'mixclimb_budget_device_hours{name="b"}', values: 100x200}
      - {series: 'mixclimb_run_progress_ratio{name="b", run="r"}', values: 0.5x200}
      - {series: 'mixclimb_translation_documents{name="b", state="read"}', values: 2000x200}
      - {series: 'mixclimb_translation_documents{name="b", state="quarantined"}', values: 200x200}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="MixclimbOperatorDown"}', value: 1}
          - {labels: '{alertname="MixclimbReconcileErrors"}', value: 1}
          - {labels: '{alertname="MixclimbDefinitionsOutdated"}', value: 1}
          - {labels: '{alertname="MixclimbNamespaceNotServed"}', value: 1}
          - {labels: '{alertname="MixclimbStalled"}', value: 1}
          - {labels: '{alertname="MixclimbCannotStart"}', value: 2}
          - {labels: '{alertname="MixclimbFaultyDeviceOrHang"}', value: 1}
          - {labels: '{alertname="MixclimbManyRetries"}', value: 1}
          - {labels: '{alertname="MixclimbBudgetNearlySpent"}', value: 1}
          - {labels: '{alertname="MixclimbRunHangs"}', value: 1}
          - {labels: '{alertname="MixclimbManyQuarantined"}', value: 1}
    alert_rule_test:
      - {alertname: MixclimbStalled, eval_time: 4m, exp_alerts: []}
      - alertname: MixclimbStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: n, kind: MixtureRound, name: a, reason: BadInput}
            exp_annotations: {summary: "MixtureRound n/a has stalled: BadInput."}
  - name: the operator is up but cannot list
    interval: 1m
    input_series:
      - {series: mixclimb_queue_length, values: 0x60}
      - {series: mixclimb_last_resync_timestamp_seconds, values: 0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="MixclimbOperatorDown"}', value: 1}]
