# The npm package: its guests, its tests and its lint. See docs/npm.md.

.PHONY: js-guest npm test-npm lint-js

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
	cd js && npx tsc
	{ echo 'export function defineGo(globalThis, fs) {'; cat $(WASM_LIB)/wasm_exec.js; echo '}'; } >js/dist/go.js
	cp $(WASM_LIB)/../../LICENSE js/dist/LICENSE-Go
	cp LICENSE js/dist/

js/node_modules/.package-lock.json: js/package-lock.json
	cd js && npm ci

# Needs Debian's chromium, or PIR_CHROMIUM.
test-npm: npm
	cd js && node --test test/node.test.mjs test/chromium.test.mjs

lint-js: js/node_modules/.package-lock.json
	cd js && npx biome ci && npx tsc --noEmit
	GOOS=js GOARCH=wasm $(WASM_GO) vet -trimpath -tags ocr ./wasm/bridge
