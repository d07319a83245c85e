# shellcheck shell=bash
# Shared by the check-*.sh scripts: a scratch folder, tools, and servers that end with the script.
set -euo pipefail
cd "$(dirname "$0")/.."

: "${TOOL_CACHE:?run this check through make}"
scratch=$(mktemp -d)
servers=()
cleanup() {
	for pid in ${servers[@]+"${servers[@]}"}; do
		kill -KILL "$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	rm -rf "$scratch"
}
trap cleanup EXIT

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# need PROGRAM PACKAGE puts a program on PATH, from conda-forge if the machine lacks it.
need() {
	PATH=$PATH:$TOOL_CACHE/$2/bin
	command -v "$1" >/dev/null && return
	command -v micromamba >/dev/null || fail "this check needs $1 on PATH, or micromamba to install it"
	micromamba create -q -y -p "$TOOL_CACHE/$2" -c conda-forge "$2"
}

# start NAME READY COMMAND... runs a server, and returns once its log matches READY.
start() {
	local log=$scratch/$1.log ready=$2
	shift 2
	"$@" >"$log" 2>&1 &
	servers+=($!)
	for _ in $(seq 600); do
		grep -qsE "$ready" "$log" && return
		kill -0 $! 2>/dev/null || break
		sleep 0.2
	done
	tail -n 20 "$log" >&2
	fail "$1 did not start"
}

# A port below the range that the kernel hands out. A server that finds it taken fails to start.
port=$((20000 + RANDOM % 10000))
export port
