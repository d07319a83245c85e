#!/usr/bin/env bash
# Runs the tests that depend most on Redis, with Valkey under its name.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need valkey-server valkey-server

ln -s "$(command -v valkey-server)" "$scratch/redis-server"
valkey-server --version
PATH=$scratch:$PATH go test -count 1 ./internal/store/redis ./internal/backup ./internal/faults
