PKGS      ?= ./...
TESTFLAGS ?=
ARGS      ?=
DURATION  ?= 30m
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

LINT_VERSION := v2.15.0
TOOL_CACHE   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/conclave-tools
LINT         := $(TOOL_CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint

GREMLINS_VERSION := v0.6.0
GREMLINS         := $(TOOL_CACHE)/gremlins-$(GREMLINS_VERSION)/gremlins

# Releases are built with this Go or a later one: see docs/deploy.md.
RELEASE_GO ?= go1.27.3

export TOOL_CACHE
export PATH := $(PATH):$(CURDIR)/.tools/test/bin

.PHONY: help agents build setup test test-valkey faults lint tidy check bench soak lint-bench mutation vulncheck check-chart check-alerts check-image check-release check-packaging

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build a static bin/conclave
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/conclave ./cmd/conclave

setup: ## Install what the tests need and this machine lacks
	@scripts/setup.sh redis-server jq curl chromium gcc

test: setup ## Run the tests with the race detector (PKGS, TESTFLAGS)
	CGO_ENABLED=1 go test -race -timeout 20m $(TESTFLAGS) $(PKGS)

lint: $(LINT) ## Run go vet, golangci-lint and gofmt (PKGS)
	go vet $(PKGS)
	$(LINT) run $(PKGS)
ifeq ($(PKGS),./...)
	@$(MAKE) --no-print-directory lint-bench
endif

lint-bench: $(LINT) ## Lint bench/, which is a module of its own
	cd bench && go vet ./... && $(LINT) run ./...

tidy: ## Fail unless go.mod and go.sum are tidy
	go mod tidy -diff

check: lint tidy test ## Lint, tidy and test

test-valkey: ## Run the tests of the Redis store, backups and faults on Valkey
	scripts/test-valkey.sh

faults: ## The long run of the fault suite (Linux; ARGS, such as -seed 7)
	@scripts/setup.sh redis-server
	go test -count 1 -timeout 1h -v ./internal/faults -operations 100000 -rounds 16 $(ARGS)

bench: ## Run the benchmarks (ARGS)
	@scripts/setup.sh redis-server
	cd bench && go run . $(ARGS)

soak: ## Run a mixed load, and print heap, goroutines and file descriptors over time (DURATION, ARGS)
	@scripts/setup.sh redis-server
	cd bench && go run . -soak $(DURATION) $(ARGS)

mutation: $(GREMLINS) ## Mutate the rules and the lock, and list what the tests miss
	scripts/mutation.sh $(GREMLINS) ./turnlock ./gate ./consensus

AGENT_TOOLS ?= $(CURDIR)/.tools/agents
agents: $(LINT) ## Run the real Claude Code, Codex, Gemini and golangci-lint against a stand-in model (needs npm)
	npm install --prefix $(AGENT_TOOLS) --no-audit --no-fund @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
	PATH="$(AGENT_TOOLS)/node_modules/.bin:$(dir $(LINT)):$$PATH" go test -tags agents -count 1 -timeout 20m -run '^TestReal' $(TESTFLAGS) ./internal/agent ./internal/cli

vulncheck: ## Look for known vulnerabilities in what a release is built from (ARGS, such as -db URL)
	GOTOOLCHAIN=$(RELEASE_GO) go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 $(ARGS) ./...

check-chart: ## Check the Helm chart with helm and a real kube-apiserver
	scripts/check-chart.sh

check-alerts: ## Test the alert rules and the dashboard's queries with promtool
	scripts/check-alerts.sh

check-image: build ## Run the image's binary as its user on a read-only root (Linux, as root)
	scripts/check-image.sh

check-release: ## Validate the goreleaser configuration and the compose file
	scripts/check-release.sh

check-packaging: check-chart check-alerts check-image check-release ## All four packaging checks

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(GREMLINS):
	GOBIN=$(@D) go install github.com/go-gremlins/gremlins/cmd/gremlins@$(GREMLINS_VERSION)
