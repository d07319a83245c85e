#!/usr/bin/env bash
# Runs gremlins, whose path is the first argument, over a copy of the packages that follow.
set -euo pipefail

gremlins=$1
shift
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

dirs=$(go list -deps -test -f '{{if and .Module .Module.Main}}{{.Dir}}{{end}}' "$@" | sed "s#^$(pwd -P)/##" | sort -u)
# shellcheck disable=SC2086 # one word for each folder
tar -cf - go.mod go.sum $dirs | tar -xf - -C "$copy"
cd "$copy"

export GOFLAGS='-count=1 -vet=off -trimpath'
for package in "$@"; do
	# Gremlins mutates only what Go's coverage records, and that leaves out the conditions of a switch, where most of
	# the rules are. In the copy each becomes a function literal on the same line, which coverage does record.
	find "$package" -name '*.go' ! -name '*_test.go' -exec perl -pi -e '
		next unless my ($condition) = /^\s*case (.*(?:[=!]=|[<>]|&&|\|\|).*):$/;
		$condition =~ s/(\((?:[^()]|(?1))*\))|, /$1 || " || "/ge;
		$_ = "case func() bool { return $condition }():\n";
	' {} +
	nice -n 19 "$gremlins" unleash --workers 1 --timeout-coefficient 100 --invert-logical --invert-loopctrl "$package"
done
