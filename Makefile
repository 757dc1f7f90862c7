# `make demo` and `make test` work on a fresh machine: they install what is missing.

export CGO_ENABLED := 1
VERSION ?= $(shell scripts/version.sh)
LDFLAGS := -X github.com/tabstep/tabstep/internal/cli.version=$(VERSION)

.PHONY: build demo test test-slow race lint bench generate dist check-dist clean

build:
	@scripts/install-deps.sh build
	go build -ldflags '$(LDFLAGS)' -o bin/tabstep .

# Quitting the demo early (exit code 4) is no error of make's.
demo: build
	@scripts/install-deps.sh demo
	@if [ -t 0 ] && [ -t 1 ]; then bin/tabstep demo || [ $$? -eq 4 ]; else bin/tabstep demo --approve none; fi

# Three packages at a time keep two cores busy, and the slowest start first.
SLOWEST := ./rodscreen/internal/nettest ./internal/e2e ./internal/conformance
test:
	@scripts/install-deps.sh test
	go test -p 3 -timeout 30m -skip '^TestSlow' $(SLOWEST) ./...

test-slow:
	@scripts/install-deps.sh test
	go test -p 1 -timeout 30m -run '^TestSlow' ./...

# The two suites that mostly wait for other processes are left out; RACE=./... runs them too.
RACE ?= $$(go list ./... | grep -Ev '/internal/(e2e|mcpscreen)$$')
race:
	@scripts/install-deps.sh test
	go test -race -p 1 -timeout 45m -skip '^TestSlow' $(RACE)

lint:
	@scripts/install-deps.sh build
	go build ./...
	go vet ./...
	scripts/tool.sh golangci-lint run ./...

# ONLY=Open runs just the benchmarks whose names match. Use a quiet machine.
bench: build
	@scripts/install-deps.sh test
	go run ./internal/bench '$(ONLY)'

# Rewrites the files that tests keep from drifting. Read the diff of surface.txt: it is a promise.
generate:
	go test ./internal/cli -run '^TestGenerated' -update

dist:
	@scripts/install-deps.sh build
	rm -rf dist
	go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/stage/tabstep .
	scripts/dist.sh '$(VERSION)'

check-dist: dist
	@scripts/install-deps.sh demo
	scripts/check-dist.sh

clean:
	rm -rf bin dist
