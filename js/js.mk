# The npm package: its guests, its tests and its lint. See docs/npm.md.

.PHONY: js-guest npm test-npm lint-js bench-browser bench-pool

# Inlining is a tenth of the download, so it is off outside the packages in which a run spends its time.
# The last pattern that fits a package counts.
JS_HOT := ./core/tensor ./core/vision/... ./internal/driver $(addprefix ./core/internal/,cpu kernel memory parallel rules/strided)
JS_COLD := ./... archive/... bufio context embed fmt io/... log os path/... reflect sort strconv strings syscall/... testing/... time golang.org/x/text/...
JS_BUILD = GOOS=js $(WASM_BUILD) $(patsubst %,-gcflags=%=-l,$(JS_COLD)) $(patsubst %,-gcflags=%=,$(JS_HOT))

js-guest:
	$(JS_BUILD) -o build/js/pir.wasm ./wasm/bridge
	$(JS_BUILD) -tags ocr -o build/js/ocr.wasm ./wasm/bridge
	node js/postlink/main.mjs js/dist build/js/pir.wasm build/js/ocr.wasm

npm: js-guest js/node_modules/.package-lock.json
	rm -rf js/dist/*.js js/dist/*.ts js/dist/pool
	cd js && npx tsc
	{ echo 'export function defineGo(globalThis, fs) {'; cat $(WASM_LIB)/wasm_exec.js; echo '}'; } >js/dist/go.js
	cp $(WASM_LIB)/../../LICENSE js/dist/LICENSE-Go
	cp LICENSE js/dist/

js/node_modules/.package-lock.json: js/package-lock.json
	cd js && npm ci

js/test/bundlers/node_modules/.package-lock.json: js/test/bundlers/package-lock.json
	cd js/test/bundlers && npm ci --ignore-scripts

# Needs Debian's chromium and firefox-esr, or PIR_CHROMIUM and PIR_FIREFOX.
test-npm: npm js/test/bundlers/node_modules/.package-lock.json
	cd js && PIR_PACKAGE=$(abspath build/js)/$$(npm pack --silent --ignore-scripts --pack-destination ../build/js) \
		node --test --test-concurrency=2 test/*.test.mjs test/bundlers/bundlers.test.mjs

lint-js: js/node_modules/.package-lock.json
	cd js && npx biome ci && npx tsc --noEmit
	GOOS=js GOARCH=wasm $(WASM_GO) vet -trimpath -tags ocr ./wasm/bridge

# Everything that is timed in a browser.
bench-browser: bench-pool bench-playground

POOL_MODELS ?= PP-OCRv6_tiny_det PP-OCRv6_tiny_rec
POOL_PAGES ?= $(addprefix $(PIR_MODELS)/../documents/,clean-article.png clean-invoice.png)

bench-pool: npm $(ORT_WEB) $(POOL_MODELS:%=build/bench/%.onnx)
	node js/bench-pool.mjs $(ORT_WEB) build/bench $(POOL_MODELS:%=$(PIR_MODELS)/../trained/%) $(POOL_PAGES)

build/bench/%.onnx: | build/peers/ready
	mkdir -p $(@D)
	build/peers/bin/paddle2onnx --model_dir $(PIR_MODELS)/../trained/$* --model_filename inference.json --params_filename inference.pdiparams \
		--opset_version 17 --optimize_tool None --save_file $@
