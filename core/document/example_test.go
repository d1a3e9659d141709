package document_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleParser() {
	detector := must(vision.Load("../vision/testdata/detector/model.pir", vision.Options{Task: vision.FindText}))
	ocr := must(vision.NewOCR(detector, must(vision.Load("../../examples/sample/reader", vision.Options{})), nil))
	img := must(vision.Decode(bytes.NewReader(must(os.ReadFile("../../examples/sample/hello.png")))))

	parser := document.Parser{Reader: document.Reader{OCR: ocr}}
	page, err := parser.Parse(context.Background(), document.Source{Image: img})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(document.Markdown(page))
	// Output: Hello from Paddle, in pure Go!
}
