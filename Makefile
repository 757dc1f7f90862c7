# `make demo` and `make test` work on a fresh machine: they install what is missing.

export CGO_ENABLED := 1
# With no paths in them, compiled packages serve every clone.
export GOFLAGS += -trimpath
VERSION ?= $(shell scripts/version.sh)
MODULE := github.com/tabstep/tabstep
LDFLAGS := -X $(MODULE)/internal/cli.version=$(VERSION)

.PHONY: build demo test test-slow race lint bench generate dist check-dist clean

build:
	@scripts/install-deps.sh build
	go build -ldflags '$(LDFLAGS)' -o bin/tabstep .

# Quitting the demo early (exit code 4) is no error of make's.
demo: build
	@scripts/install-deps.sh demo
	@if [ -t 0 ] && [ -t 1 ]; then bin/tabstep demo || [ $$? -eq 4 ]; else bin/tabstep demo --approve none; fi

# Each package runs once. With RACE=1 the concurrent ones run under the race detector.
CONCURRENT := session|rodscreen|tui|recorder|store|internal/(broadcast|control|eval|outside|program|webuse)
RACED = $(if $(RACE),$(shell go list ./... | grep -E '^$(MODULE)/($(CONCURRENT))(/|$$)'))
# The slowest packages start first, so that both cores stay busy to the end.
SLOWEST := $(addprefix $(MODULE)/,internal/e2e rodscreen/internal/nettest internal/conformance)
ORDERED = $(SLOWEST) $(filter-out $(SLOWEST),$(shell go list ./...))
# `make lint` vets, so the tests need not.
TEST := go test -vet=off -timeout 30m

test:
	@scripts/install-deps.sh test
	$(TEST) -skip '^TestSlow' $(filter-out $(RACED),$(ORDERED))
	$(if $(RACE),$(TEST) -skip '^TestSlow' -race $(filter $(RACED),$(ORDERED)))

test-slow:
	@scripts/install-deps.sh test
	$(TEST) -run '^TestSlow' $$(grep -rl --include='*_test.go' '^func TestSlow' . | xargs -n1 dirname | sort -u)

race:
	$(MAKE) test RACE=1

lint:
	@scripts/install-deps.sh test
	go vet ./...
	scripts/tool.sh golangci-lint run ./...
	scripts/tool.sh biome lint --error-on-warnings .
	scripts/tool.sh ruff check --no-cache .
	scripts/tool.sh mypy --strict --cache-dir /dev/null internal/program/child/preload
	scripts/tool.sh mypy --strict --cache-dir /dev/null --ignore-missing-imports examples

# ONLY=Open runs just the benchmarks whose names match. Use a quiet machine.
bench: build
	@scripts/install-deps.sh test
	go run ./internal/bench '$(ONLY)'

# Rewrites the files that tests keep from drifting. Read the diff of surface.txt: it is a promise.
generate:
	go test ./session ./internal/cli -run '^TestGenerated' -update
	go test ./tui -run Manual -update

dist:
	@scripts/install-deps.sh build
	rm -rf dist
	go build -ldflags '-s -w $(LDFLAGS)' -o dist/stage/tabstep .
	scripts/dist.sh '$(VERSION)'

check-dist: dist
	@scripts/install-deps.sh demo
	scripts/check-dist.sh

clean:
	rm -rf bin dist
