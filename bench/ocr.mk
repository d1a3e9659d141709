# OCR beside other packages and beside the last release. OCRFLAGS may hold --threads and --rounds.
.PHONY: bench-ocr bench-ocr-paddleocr bench-ocr-release

packages.rapidocr := rapidocr==3.10.0 openvino==2026.5.1 rapidfuzz markdown-it-py
packages.rapidocrlite := rapidocrlite==5.0.0a15

OCR_SHARED := $(PIR_MODELS)/..
OCR_BENCH := bench/ocr.py --pir bin/pir $(OCRFLAGS)
OCR_V5 := --det $(PIR_MODELS)/pir-ppocrv5-mobile-det --rec $(PIR_MODELS)/pir-ppocrv5-mobile-rec
OCR_V6 := --det $(OCR_SHARED)/trained/PP-OCRv6_small_det --rec $(OCR_SHARED)/trained/PP-OCRv6_small_rec
OCR_IMAGES := $(addprefix $(PIR_MODELS)/images/,5ghz.jpg ocr-test.jpg table.jpg vsext.png)
OCR_PAGES ?= $(addprefix $(OCR_SHARED)/documents/,skewed-invoice.jpg clean-paper.png clean-chinese.png skewed-article.jpg)

bench-ocr: pir build/rapidocr/ready build/rapidocrlite/ready
	build/rapidocr/bin/python $(OCR_BENCH) $(OCR_V6) --peer build/rapidocr --peer build/rapidocrlite \
		--scorer $(OCR_SHARED)/tools/score_documents.py $(OCR_PAGES)

bench-ocr-paddleocr: pir build/paddleocr/ready
	python3 $(OCR_BENCH) $(OCR_V5) --peer build/paddleocr $(OCR_IMAGES)

bench-ocr-release: pir bin/pir-released build/photo.jpg
	python3 $(OCR_BENCH) $(OCR_V5) --released bin/pir-released $(OCR_IMAGES)
	python3 $(OCR_BENCH) $(OCR_V6) --released bin/pir-released build/photo.jpg

bin/pir-released: release/RELEASED
	rm -rf build/released
	mkdir -p build/released
	git archive $$(cat release/RELEASED) | tar -x -C build/released
	go build -C build/released -o $(abspath $@) ./native/cmd/pir
	rm -rf build/released

build/photo.jpg: bench/photo.py | build/peers/ready
	build/peers/bin/python bench/photo.py $(OCR_SHARED)/documents/clean-invoice.png $@
