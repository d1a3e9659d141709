# WebAssembly: the guests, their tests and their benchmark. See docs/wasm.md.

# Go 1.27 has the first assembler with vectors. The go command fetches it.
WASM_TOOLCHAIN := GOTOOLCHAIN=go1.27.3
WASM_GO := $(WASM_TOOLCHAIN) go
WASM_BUILD := GOARCH=wasm $(WASM_GO) build -trimpath -ldflags='-s -w' -buildvcs=false
WASM_LIB = $(shell $(WASM_GO) env GOROOT)/lib/wasm
GUEST := build/pir-wasi.wasm

.PHONY: guests wasi-guest test-js test-wasi test-sandbox bench-wasm

guests: wasi-guest js-guest

wasi-guest:
	GOOS=wasip1 $(WASM_BUILD) -o $(GUEST) ./wasm/wasi

# The tests of core and every conformance case, from one binary for each target. Other people's models are left to
# test-sandbox and test-npm. WASM_TESTFLAGS= takes them in, and the long sweeps whole.
WASM_PACKAGES ?= ./core/... ./internal/conformance
WASM_TESTFLAGS ?= -short -skip RealModels
WASM_TEST = GOARCH=wasm $(WASM_TOOLCHAIN) bin/bundle $(WASM_PACKAGES) -trimpath -ldflags='-s -w' -timeout 2h $(WASM_TESTFLAGS) $(TESTFLAGS)
# A test's heap is small beside the binary's globals, which each collection scans.
# The limit stops a runaway: a sync.Pool keeps its session for one more collection, so dropped sessions count
# as live, and each goal, nine times that, would outgrow the one before until it passed WebAssembly's 4 GiB.
# A test binary samples its allocations. On js, Go crashes if it samples the one that its idle scheduler makes.
WASM_RUNTIME := GOGC=800 GOMEMLIMIT=768MiB GODEBUG=memprofilerate=0

test-js: bin/bundle
ifeq ($(shell command -v node),)
	@echo '--- SKIP: the suite on js/wasm needs Node'
else
	GOOS=js $(WASM_TEST) -exec 'env $(WASM_RUNTIME) bash $(WASM_LIB)/go_js_wasm_exec'
endif

test-wasi: bin/bundle bin/wazero
	GOOS=wasip1 $(WASM_TEST) -exec '$(abspath bin/wazero) run -workers 4 -mount /:/ -env-inherit $(addprefix -env ,$(WASM_RUNTIME))'

bin/bundle: $(wildcard internal/testenv/bundle/link/*.go)
	go build -o $@ ./internal/testenv/bundle/link

test-sandbox: wasi-guest
	go test $(TESTFLAGS) ./native/sandbox

bin/wazero: go.mod
	go build -o $@ github.com/tetratelabs/wazero/cmd/wazero

# It takes the inputs and the ONNX files that make bench leaves.
BENCH_WORK ?= build/bench
ORT_WEB ?= build/ort-web

bench-wasm: pir wasi-guest npm $(ORT_WEB)
	PIR_GUEST=$(GUEST) node js/bench.mjs bin/pir $(ORT_WEB) $(BENCH_WORK) $(foreach model,$(FIVE_MODELS),$(firstword $(subst :, ,$(model))))
	go test ./native/sandbox -run '^$$' -bench . -benchtime 1x

$(ORT_WEB):
	npm install --prefix $@ onnxruntime-web@1.31.1
