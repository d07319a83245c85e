#!/usr/bin/env bash
# Tests the alert rules, and parses every query of the dashboard.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need jq jq

# conda-forge's prometheus has no promtool. Debian's is unpacked rather than installed, which would start a server.
PATH=$PATH:$TOOL_CACHE/prometheus/usr/bin
if ! command -v promtool >/dev/null && (cd "$scratch" && apt-get download -qq prometheus); then
	mkdir -p "$TOOL_CACHE"
	dpkg --extract "$scratch"/prometheus_*.deb "$TOOL_CACHE/prometheus"
fi
command -v promtool >/dev/null || fail "this check needs promtool on PATH"

promtool check rules charts/conclave/files/alerts.yaml
promtool test rules deploy/alerts_test.yaml
jq '{groups: [{name: "dashboard", rules: [.panels[].targets[].expr] | to_entries
	| map({record: "query\(.key)", expr: .value | gsub("\\$__rate_interval"; "5m")})}]}' deploy/dashboard.json >"$scratch/dashboard.yaml"
promtool check rules "$scratch/dashboard.yaml"
