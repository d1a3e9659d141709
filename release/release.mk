# What a release is made of, and the checks before one. See docs/install.md.

VERSION ?= $(shell git describe --tags --always --dirty)
DIST := build/dist
DIST_TARGETS ?= $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64) linux-amd64-static linux-arm64-static
APIDIFF := golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f
EMBEDDED := native/cmd/pir/embedded

.PHONY: embedded install dist test-install apidiff

# What a command that is built with the tag dist carries: the WASI guest and the playground, with the WebAssembly gzipped.
embedded: wasi-guest playground-page
	rm -rf $(EMBEDDED)
	mkdir $(EMBEDDED)
	cp -R $(GUEST) build/playground $(EMBEDDED)/
	find $(EMBEDDED) -name '*.wasm' -exec gzip -n {} +

# With cgo, package net would link the C library. Vulkan and MPI need the dynamic linker, so STATIC=1 leaves them out.
install: embedded
	CGO_ENABLED=0 go install -trimpath -ldflags '-s -w' -tags 'dist$(if $(STATIC), nogpu nompi)' ./native/cmd/pir

dist: embedded
	rm -rf $(DIST)
	mkdir -p $(DIST)
	cp $(GUEST) $(DIST)/
	cd js && npm pack --silent --ignore-scripts --pack-destination ../$(DIST)
	cd build && zip -qr ../$(DIST)/pir-$(VERSION)-playground.zip playground
	for target in $(DIST_TARGETS); do release/archive.sh $(VERSION) $$target $(DIST) || exit; done
	cd $(DIST) && shasum -a 256 * >SHA256SUMS

# One archive that tries a GPU on a Linux machine without Go. GOARCH chooses its processor.
.PHONY: gpu-kit
gpu-kit:
	release/gpukit/build.sh $(VERSION) build/pir-gpu-kit.tar.gz

# It installs what has been committed, so it does not see changes since.
test-install: DIST_TARGETS := $(shell go env GOOS)-$(shell go env GOARCH) $(if $(filter linux,$(shell go env GOOS)),linux-$(shell go env GOARCH)-static)
test-install: dist bin/apidiff
	go test $(TESTFLAGS) -tags install ./release

# Lists what has changed in the public API since the last release, and fails if CHANGELOG.md omits a change that breaks callers.
BASE ?= $(shell cat release/RELEASED)
apidiff: bin/apidiff
	release/apidiff.sh $(abspath bin/apidiff) $(BASE)

bin/apidiff:
	GOBIN=$(abspath bin) go install $(APIDIFF)
