# What a release is made of, and the checks before one. See docs/install.md.

VERSION ?= $(shell git describe --tags --always --dirty)
DIST := build/dist
DIST_TARGETS ?= $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64) linux-amd64-static linux-arm64-static
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

.PHONY: dist test-install apidiff

# The command is built last, since it embeds the guest and the playground.
dist: wasi-guest npm playground-page
	rm -rf $(DIST) native/cmd/pir/playground
	mkdir -p $(DIST)
	cp $(GUEST) $(DIST)/
	cp -R $(GUEST) build/playground native/cmd/pir/
	cd js && npm pack --silent --ignore-scripts --pack-destination ../$(DIST)
	cd build && zip -qr ../$(DIST)/pir-$(VERSION)-playground.zip playground
	for target in $(DIST_TARGETS); do release/archive.sh $(VERSION) $$target $(DIST) || exit; done
	cd $(DIST) && shasum -a 256 * >SHA256SUMS

# It installs what has been committed, so it does not see changes since.
test-install: DIST_TARGETS := $(shell go env GOOS)-$(shell go env GOARCH) $(if $(filter linux,$(shell go env GOOS)),linux-$(shell go env GOARCH)-static)
test-install: dist
	go test $(TESTFLAGS) -tags install ./release

# Lists what has changed in the public API since the commit BASE, and fails if any of it breaks callers.
apidiff:
	$(if $(BASE),,$(error name a commit, as in make apidiff BASE=v1.0.0))
	GOBIN=$(abspath bin) go install $(APIDIFF)
	release/apidiff.sh $(abspath bin/apidiff) $(BASE)
