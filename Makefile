# Real models, for the tests and the benchmark. They are other people's, so they are not in the repository.
PIR_MODELS ?= $(abspath ../shared/models)
export PIR_MODELS

GENERATOR := core/internal/kernel/gen
GOLANGCI_LINT := bin/golangci-lint-v2.15.0
TESTFLAGS ?=

# Each entry of BENCH_MODELS is a model's folder with an inputs.npz, which may end in :SHAPE, or an index of models.
ZOO := $(PIR_MODELS)/../zoo/index.tsv
BENCH_MODELS ?= $(ZOO)
FILLED := --filled build/models --filled build/zoo-models
# Slower engines are timed on these alone.
FIVE_MODELS := $(PIR_MODELS)/pir-ppocrv5-mobile-det:1x3x640x640 $(PIR_MODELS)/pir-ppocrv5-mobile-rec:1x3x48x320 \
	build/models/resnet50:1x3x224x224 build/models/pir-mobilenet-v3-large:1x3x224x224 build/models/pir-transformer-encoder:1x128
BENCHFLAGS ?= --threads 1,2

.PHONY: bench-service pir test test-portable test-race test-arm64 test-paddle lint generate bench bench-reductions

pir:
	go build -o bin/pir ./native/cmd/pir

test: wasi-guest
	go test $(TESTFLAGS) ./...
	go test -C $(GENERATOR) $(TESTFLAGS) ./...
	$(MAKE) -j2 test-js test-wasi

test-portable:
	PIR_CPU=portable go test $(TESTFLAGS) ./internal/conformance -short -run '^Test(Cases|SampleModel|RealModels)$$'

test-race:
	CGO_ENABLED=1 go test $(TESTFLAGS) -race ./core ./core/internal/exec ./core/internal/parallel ./core/table ./internal/ranks

# The long runs of what make test tries briefly: see docs/limits.md.
SEED ?= 1000
FUZZTIME ?= 1m
RANDOM_PROGRAMS = -timeout 0 -run RandomPrograms -first-seed $(SEED) -programs
.PHONY: soak fuzz

# Needs what test-race, test-gpu, test-arm64 and test-js need.
soak:
	go test ./core $(RANDOM_PROGRAMS) 2000
	go test -tags vulkan ./internal/conformance $(RANDOM_PROGRAMS) 300
	GOARCH=arm64 go test -exec qemu-aarch64 ./core $(RANDOM_PROGRAMS) 100
	GOOS=js GOARCH=wasm $(WASM_GO) test -exec 'env $(WASM_RUNTIME) bash $(WASM_LIB)/go_js_wasm_exec' ./core $(RANDOM_PROGRAMS) 100
	go test ./core -timeout 0 -run MutatedCases -first-seed $(SEED) -mutants 100
	go test ./core -timeout 0 -run 'Flat|CloseLetsGo' -rounds 200
	CGO_ENABLED=1 go test -race ./core -timeout 0 -run Sixteen -rounds 200

# Left to itself, Go would spend the whole time on shrinking the first large input that reaches new code.
fuzz:
	grep -r --include='*_test.go' --exclude-dir=testdata -o '^func Fuzz[A-Za-z]*' core internal native wasm gpu | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; done

# Needs qemu-aarch64, from Debian's qemu-user.
test-arm64:
	GOARCH=arm64 go test $(TESTFLAGS) -exec qemu-aarch64 ./core/internal/kernel
	GOARCH=arm64 go test $(TESTFLAGS) -exec qemu-aarch64 ./core/internal/cpu -rapid.checks=25
	GOARCH=arm64 go test $(TESTFLAGS) -exec qemu-aarch64 ./internal/conformance -short -run '^Test(Cases|SampleModel)$$'

# Needs a Vulkan device, the validation layer and the shader tools: see docs/gpu.md.
# GPU_TESTS=TestVulkan adds the real models, which take minutes on a software device.
GPU_TESTS ?= TestVulkan(Cases|Sample|RandomPrograms|OneSubmit|TwoCuts)
.PHONY: test-gpu test-gpu-zoo bench-gpu
test-gpu:
	go test $(TESTFLAGS) -tags vulkan ./gpu/... ./core/internal/cpu/parity
	go test $(TESTFLAGS) -tags vulkan -timeout 30m ./internal/conformance -run '$(GPU_TESTS)'

# The zoo's models, each once. Lavapipe takes a quarter of an hour or more.
test-gpu-zoo:
	go test $(TESTFLAGS) -tags vulkan -timeout 2h ./internal/conformance -v -run TestZooOnVulkan

# The commands in the README and the manual. It needs Open MPI, a Vulkan device and PIR_MODELS.
.PHONY: test-manual
test-manual: pir wasi-guest bin/wazero
	go test $(TESTFLAGS) -tags manual ./docs -run Commands

# Real Paddle loads and runs what pir writes.
test-paddle: pir build/paddle3/ready build/paddle2/ready
	PIR_PADDLE3=$(abspath build/paddle3/bin/python) PIR_PADDLE2=$(abspath build/paddle2/bin/python) \
		go test $(TESTFLAGS) -tags paddle ./internal/conformance ./examples/finetune -run TestPaddle

# onnx.checker accepts what pir writes as ONNX, and ONNX Runtime runs it.
.PHONY: test-onnx
test-onnx: build/onnx/ready
	PIR_ONNX_PYTHON=$(abspath build/onnx/bin/python) go test $(TESTFLAGS) -tags onnx ./internal/conformance -run TestONNX

.PHONY: lint-go lint-python
lint: lint-go lint-python lint-js lint-playground

lint-go: $(GOLANGCI_LINT)
	go mod tidy -diff
	go vet -tags onnx,paddle,vulkan,install,manual ./...
	go vet -C $(GENERATOR) ./...
	$(GOLANGCI_LINT) run --build-tags onnx,paddle,vulkan,install,manual ./...
	cd $(GENERATOR) && $(abspath $(GOLANGCI_LINT)) run ./...

lint-python: build/linters/ready
	build/linters/bin/ruff check
	build/linters/bin/ruff format --check
	build/linters/bin/mypy

generate:
	go generate ./...

PEERS := build/peers/bin/python bench/peers.py --pir bin/pir --turn bin/turn --work build/bench
.PHONY: turn
turn:
	go build -o bin/turn ./bench/turn

bench: pir turn build/peers/ready $(if $(filter $(ZOO)% build/%,$(BENCH_MODELS)),build/models build/zoo-models)
	$(PEERS) $(FILLED) $(BENCHFLAGS) $(BENCH_MODELS)

.PHONY: bench-onnx
bench-onnx: pir build/peers/ready build/models
	build/peers/bin/python bench/onnx_files.py --pir bin/pir --work build/bench $(FIVE_MODELS)

# How much longer each stage of the compiler takes on ten times as many ops.
.PHONY: bench-scaling
bench-scaling:
	go test ./core/internal/passes -run '^$$' -bench Scaling -benchtime 1x -cpu 1

# What a service meets: new sizes, many callers, a whole page, and models with loops.
DETECTOR := $(PIR_MODELS)/pir-ppocrv5-mobile-det
bench-service: pir turn build/peers/ready build/models
	go run ./bench/sizes $(DETECTOR)
	bin/pir bench $(DETECTOR) --inputs $(DETECTOR)/inputs.npz --threads 1
	bin/pir bench $(DETECTOR) --inputs $(DETECTOR)/inputs.npz --concurrency 4
	$(PEERS) --rounds 1 \
		$(DETECTOR):1x3x3520x2496 build/models/pir-slanet-while $(PIR_MODELS)/ppocr-rec-en-v2

# int8 beside float32 and OpenVINO with NNCF, and how often its answers agree with float32's.
.PHONY: bench-int8
bench-int8: pir turn build/nncf/ready build/models build/zoo-models
	build/nncf/bin/python bench/precision.py --turn bin/turn --work build/bench-int8 $(FILLED) $(ZOO)
	build/nncf/bin/python bench/agreement.py --pir bin/pir --shared $(PIR_MODELS)/..

# The time of parsing a scan and a digital PDF, over that of their OCR.
.PHONY: bench-parse
bench-parse:
	go run ./bench/parse $(addprefix $(PIR_MODELS)/../trained/,PP-OCRv6_small_det PP-OCRv6_small_rec picodet_lcnet_x1_0_fgd_layout_cdla SLANet_plus) \
		$(addprefix $(PIR_MODELS)/../documents/,scan.pdf digital.pdf)

# A PDF of 200 pages against one of 20 (Linux only), and 16 clients of the server for five minutes.
OCR_V6 = -det $(PIR_MODELS)/../trained/PP-OCRv6_$(1)_det -rec $(PIR_MODELS)/../trained/PP-OCRv6_$(1)_rec
.PHONY: bench-length bench-serve
bench-length: pir
	go run ./bench/length $(call OCR_V6,tiny) bin/pir $(PIR_MODELS)/../documents/skewed-invoice.jpg

bench-serve: pir
	go run ./bench/serve $(SERVEFLAGS) $(call OCR_V6,small) bin/pir $(addprefix $(PIR_MODELS)/../documents/,clean-invoice.png skewed-invoice.jpg clean-orders.png)

.PHONY: bench-gradient
bench-gradient:
	go test ./internal/conformance -run '^$$' -bench Gradient -benchtime 100x -cpu 1

# The memory of a model with 1 GiB of weights, and the time of a 16-bit matmul. Linux only.
.PHONY: bench-weights
bench-weights: pir
	go run ./bench/weights bin/pir

# What one plug-in call adds to a run of a text recognizer.
.PHONY: bench-plugin
bench-plugin:
	go test ./native/plugin -run '^$$' -bench Overhead -benchtime 200x

bench-gpu:
	go test -tags vulkan -run '^$$' -bench Kernels -benchtime 5x -v ./gpu/internal/engine
	go test -tags vulkan -run '^$$' -bench VulkanModels -benchtime 1x ./internal/conformance

# Needs mpirun, from Open MPI.
.PHONY: bench-allreduce
bench-allreduce: build/paddle3/ready
	go test -c -o build/mpi.test ./native/mpi
	build/paddle3/bin/python bench/allreduce.py build/mpi.test

# Each op beside Paddle, at a million elements. OPS is a regular expression for the names.
OPS ?= .*
.PHONY: bench-ops
bench-ops: pir turn build/paddle3/ready
	build/paddle3/bin/python bench/ops.py --pir bin/pir --turn bin/turn '$(OPS)'

bench-reductions: build/peers/ready
	build/peers/bin/python bench/reductions.py

# Some of the real models come with a recipe in place of their weights.
build/models: | build/peers/ready
	build/peers/bin/python $(PIR_MODELS)/../tools/fill_weights.py $(PIR_MODELS) $@

build/zoo-models: | build/peers/ready
	build/peers/bin/python $(PIR_MODELS)/../tools/fill_weights.py $(dir $(ZOO)) $@

$(GOLANGCI_LINT):
	GOBIN=$(abspath bin) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(lastword $(subst -, ,$@))
	mv bin/golangci-lint $@

# A Python environment for each set of packages.
packages.peers := -r bench/requirements.txt
packages.nncf := -r bench/requirements-int8.txt
packages.onnx := onnx==1.17.0 onnxruntime==1.32.0
packages.paddleocr := paddleocr==3.7.0 paddlepaddle==3.2.2 setuptools
packages.paddle3 := paddlepaddle==3.2.2 setuptools
packages.paddle2 := paddlepaddle==2.6.2 setuptools 'numpy<2'
packages.linters := ruff==0.17.8 mypy==2.5.0 numpy types-PyYAML

build/%/ready:
	python3 -m venv build/$*
	build/$*/bin/pip install --quiet --no-compile $(packages.$*)
	touch $@

include wasm/wasm.mk
include js/js.mk
include js/playground/playground.mk
include release/release.mk
include bench/ocr.mk
