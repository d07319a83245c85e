apiVersion: v2
name: conclave
description: AI reviewers take turns on a pull request, and turn one check green only when they agree.
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.30.0-0"
home: https://github.com/conclave/conclave
