# Alert rules for Prometheus, on what `muster web` serves at /metrics. They take the scrape job to be
# called muster.
groups:
  - name: muster
    rules:
      - alert: MusterUnseen
        expr: up{job="muster"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: muster web does not answer, or cannot reach its host's relay.
      - alert: MusterHasNoLeader
        expr: muster_has_leader == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No head leads, so no job starts and commands wait. muster status says what to do.
      - alert: MusterHeadIsDown
        expr: muster_head_reachable == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.head }} does not answer."
      - alert: MusterCannotLoseAHead
        expr: muster_heads_to_spare == 0 and muster_has_leader == 1 and sum without (head) (muster_head_voter) > 2
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: One more failure of a head would stop the cluster.
      - alert: MusterHeadLags
        expr: muster_head_lag_entries > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.head }} is {{ $value }} entries behind. Look at its disk and its network."
      - alert: MusterHeadDiverged
        expr: muster_head_state_differs == 1 or delta(muster_head_divergences[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The state of {{ $labels.head }} has differed from another head's. See muster status."
      - alert: MusterElectsOften
        expr: delta(muster_raft_term[30m]) > 4
        labels: {severity: warning}
        annotations:
          summary: The leader keeps changing. Look at the heads' load and the network between them.
      - alert: MusterNodesAreDown
        expr: sum without (state) (muster_nodes{state="down"}) > 0.1 * sum without (state) (muster_nodes)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than a tenth of the nodes are down, and not for maintenance.
      - alert: MusterSchedulingIsOff
        expr: muster_scheduling == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Scheduling has been off for an hour.
      - alert: MusterCertificatesExpire
        expr: muster_certificates_expiring > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} hosts' certificates expire within 90 days. muster status names them."
