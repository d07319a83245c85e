#!/usr/bin/env bash
# Installs the chart into a real kube-apiserver on loopback. There is no kubelet, so no pod runs.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need helm kubernetes-helm
need kubectl kubernetes-client
need kube-apiserver kubernetes-server
need etcd etcd
need openssl openssl
chart=charts/conclave
export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/cache HELM_CACHE_HOME=$scratch/cache

# refused WORD SETTINGS expects the schema to refuse the settings, naming WORD.
refused() {
	if out=$(helm template conclave $chart --set "$2" 2>&1); then fail "the chart accepts $2"; fi
	[[ $out == *schema*"$1"* ]] || fail "the refusal of $2 does not name $1: $out"
	echo "ok: refuses $2"
}
refused replicas replicas=2
refused replica replica=2
refused host ingress.enabled=true
refused agent 'runners[0].name=a,runners[0].image=b,runners[0].existingSecret=c,runners[0].agent=nobody'
refused image 'runners[0].name=a,runners[0].existingSecret=c,runners[0].agent=codex'

start etcd 'ready to serve client requests' etcd --data-dir "$scratch/etcd" \
	--listen-client-urls "http://127.0.0.1:$port" --advertise-client-urls "http://127.0.0.1:$port" \
	--listen-peer-urls "http://127.0.0.1:$((port + 1))" --initial-advertise-peer-urls "http://127.0.0.1:$((port + 1))" \
	--initial-cluster "default=http://127.0.0.1:$((port + 1))"
token=$(openssl rand -hex 16)
echo "$token,check,check,system:masters" >"$scratch/tokens.csv"
openssl genrsa -out "$scratch/accounts.key" 2048 2>/dev/null
start apiserver 'Serving securely' kube-apiserver --etcd-servers "http://127.0.0.1:$port" \
	--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --secure-port $((port + 2)) \
	--cert-dir "$scratch/certs" --token-auth-file "$scratch/tokens.csv" --authorization-mode RBAC \
	--service-cluster-ip-range 10.0.0.0/24 --service-account-issuer check \
	--service-account-key-file "$scratch/accounts.key" --service-account-signing-key-file "$scratch/accounts.key"
{
	kubectl config set-cluster check --server "https://127.0.0.1:$((port + 2))" --certificate-authority "$scratch/certs/apiserver.crt"
	kubectl config set-credentials check --token "$token"
	kubectl config set-context check --cluster check --user check
	kubectl config use-context check
} >/dev/null
for _ in $(seq 120); do
	kubectl get --raw /readyz >/dev/null 2>&1 && break
	sleep 0.5
done

# Stand-ins for the Prometheus operator's two kinds, which accept any spec.
for kind in ServiceMonitor PrometheusRule; do
	plural=$(tr '[:upper:]' '[:lower:]' <<<"${kind}s")
	kubectl apply -f - <<-YAML
		apiVersion: apiextensions.k8s.io/v1
		kind: CustomResourceDefinition
		metadata: {name: $plural.monitoring.coreos.com}
		spec: {group: monitoring.coreos.com, scope: Namespaced, names: {kind: $kind, plural: $plural}, versions: [
		  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}
	YAML
done
kubectl wait --for condition=Established crd --all

for values in "$chart"/ci/*-values.yaml; do
	name=$(basename "$values" -values.yaml)
	helm lint --strict --quiet $chart -f "$values"
	kubectl create namespace "$name"
	kubectl label namespace "$name" pod-security.kubernetes.io/warn=restricted
	helm template conclave $chart -n "$name" -f "$values" |
		kubectl apply -n "$name" --dry-run=server --validate=strict --warnings-as-errors -f -
	helm install conclave $chart -n "$name" -f "$values" >/dev/null
	helm upgrade conclave $chart -n "$name" -f "$values" --set image.tag=next >/dev/null
	echo "ok: $name installs and upgrades under the restricted Pod Security Standard"
done

helm upgrade conclave $chart -n embedded -f $chart/ci/redis-values.yaml >/dev/null
helm uninstall conclave -n embedded >/dev/null
[[ -z $(kubectl get pvc conclave -n embedded -o 'jsonpath={.metadata.deletionTimestamp}' || echo gone) ]] || fail "the volume was deleted"
echo "ok: the volume outlives a move to Redis and an uninstall"
