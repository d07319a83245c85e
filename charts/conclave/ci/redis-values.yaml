# Everything switched on.
replicas: 3
redis: {existingSecret: conclave-redis, durable: true}
githubURL: https://github.example.com
policy: {quorum: 3, instructions: "Mind the \"money\" paths.\n"}
extraEnv: [{name: CONCLAVE_LOCK_TTL, value: 10m}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/ca}]
imagePullSecrets: [{name: registry}]
podAnnotations: {team: platform}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: tools, operator: Exists}]
ingress: {enabled: true, className: nginx, host: conclave.example.com, tlsSecret: conclave-tls}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
runners:
  - {name: claude, agent: claude, image: conclave-runner, existingSecret: claude}
  - name: codex
    agent: codex
    image: conclave-runner
    existingSecret: codex
    args: [--parallel, "2"]
    extraEnv: [{name: TZ, value: UTC}]
    resources: {limits: {memory: 2Gi}}
