# WebAssembly: the guests, their tests and their benchmark. See docs/wasm.md.

# Go 1.27 has the first assembler with vectors. The go command fetches it.
WASM_GO := GOTOOLCHAIN=go1.27.3 go
WASM_BUILD := GOARCH=wasm $(WASM_GO) build -trimpath -ldflags='-s -w' -buildvcs=false
WASM_LIB = $(shell $(WASM_GO) env GOROOT)/lib/wasm
GUEST := build/pir-wasi.wasm

.PHONY: guests wasi-guest test-wasm test-js test-wasi test-sandbox bench-wasm

guests: wasi-guest js-guest

wasi-guest:
	GOOS=wasip1 $(WASM_BUILD) -o $(GUEST) ./wasm/wasi

test-wasm: test-js test-wasi test-sandbox test-npm

# The tests of core and every conformance case. The real models are left to test-sandbox and test-npm, unless
# WASM_SKIP is made empty: the suite runs each five times, which takes minutes in WebAssembly.
WASM_SKIP ?= TestRealModels
WASM_TEST = GOARCH=wasm $(WASM_GO) test -trimpath -vet=off -skip '$(WASM_SKIP)' $(TESTFLAGS)
WASM_PACKAGES ?= ./core/... ./internal/conformance ./internal/ranks

test-js:
	GOOS=js $(WASM_TEST) -exec 'bash $(WASM_LIB)/go_js_wasm_exec' $(WASM_PACKAGES)

test-wasi: bin/wazero
	PATH="$(abspath bin):$$PATH" GOWASIRUNTIME=wazero GOOS=wasip1 $(WASM_TEST) -exec 'bash $(WASM_LIB)/go_wasip1_wasm_exec' $(WASM_PACKAGES)

test-sandbox: wasi-guest
	go test $(TESTFLAGS) ./native/sandbox

bin/wazero: go.mod
	go build -o $@ github.com/tetratelabs/wazero/cmd/wazero

# It takes the inputs and the ONNX files that make bench leaves.
BENCH_WORK ?= build/bench
ORT_WEB ?= build/ort-web

bench-wasm: pir wasi-guest npm $(ORT_WEB)
	PIR_GUEST=$(GUEST) node js/bench.mjs bin/pir $(ORT_WEB) $(BENCH_WORK) $(foreach model,$(BENCH_MODELS),$(firstword $(subst :, ,$(model))))
	go test ./native/sandbox -run '^$$' -bench . -benchtime 1x

$(ORT_WEB):
	npm install --prefix $@ onnxruntime-web@1.31.1
