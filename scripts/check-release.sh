#!/usr/bin/env bash
# Validates the release and compose configurations. Neither needs a Docker engine.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
need goreleaser goreleaser
need docker-compose docker-compose

# goreleaser insists on a repository with a remote, which a copy of the source may lack.
cp .goreleaser.yaml "$scratch"
git -C "$scratch" init -q
git -C "$scratch" remote add origin "https://$(go list -m).git"
(cd "$scratch" && goreleaser check)

docker-compose -f compose.yaml config --quiet
echo "ok: compose.yaml is valid"
