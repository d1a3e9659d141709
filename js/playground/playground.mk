# The playground: its page, its tests and its benchmark. See docs/playground.md.

PLAYGROUND_MODULES := js/playground/node_modules/.package-lock.json

.PHONY: playground playground-page test-playground lint-playground bench-playground

playground: playground-page pir
	bin/pir view

playground-page: npm $(PLAYGROUND_MODULES)
	node js/playground/build.mjs

$(PLAYGROUND_MODULES): js/playground/package-lock.json
	cd js/playground && npm ci --ignore-scripts

# Needs Debian's chromium and firefox-esr, or PIR_CHROMIUM and PIR_FIREFOX.
test-playground: playground-page pir
	cd js/playground && node --test --test-concurrency=2 test/playground.test.mjs test/firefox.test.mjs

lint-playground: npm $(PLAYGROUND_MODULES)
	cd js && npx biome ci playground && npx tsc -p playground

# Netron refuses to start once it is 180 days old, so it has no fixed version.
packages.netron := netron
bench-playground: playground-page pir build/netron/ready
	node js/playground/bench.mjs build/netron/bin/netron $(PIR_MODELS)/pir-ppocrv5-mobile-rec/inference.json
