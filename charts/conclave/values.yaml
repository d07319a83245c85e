image:
  repository: conclave # where you pushed the image
  tag: "" # the chart's appVersion by default
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than 1 needs Redis.
replicas: 1

# A Secret whose keys become environment variables: CONCLAVE_GITHUB_APP_ID, CONCLAVE_GITHUB_PRIVATE_KEY,
# CONCLAVE_GITHUB_WEBHOOK_SECRET and CONCLAVE_ADMIN_TOKEN.
existingSecret: conclave

publicURL: "" # from the ingress by default
githubURL: "" # for GitHub Enterprise Server
policy: {} # the defaults for every repository, as in .github/conclave.yml
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

redis:
  existingSecret: "" # a Secret with the URL. Without it, the embedded store is used
  key: url
  durable: false # confirms noeviction and appendonly, for a Redis that will not say

# The embedded store's volume. It is kept when the release is removed.
persistence:
  existingClaim: ""
  storageClass: ""
  size: 10Gi

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {} # allow 25 MB bodies and answers that take over 60 s

# Made only for more than one replica, since with one it would block every node drain.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 768Mi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Reviewers, each a Deployment of `conclave run --agent AGENT`. They never see the server's secrets.
runners: []
#  - name: codex
#    agent: codex
#    image: registry.example.com/conclave-runner:v0.1.0   # the Dockerfile's runner target
#    existingSecret: conclave-codex                       # CONCLAVE_TOKEN and the model's key
#    args: [--parallel, "2"]
#    extraEnv: []
#    resources: {}
