package vision_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pir/pir/core/vision"
)

// The model's own .yml file says how to prepare an image, and how to read the answer.
func Example() {
	reader, err := vision.Load("../../examples/sample/reader", vision.Options{})
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.ReadFile("../../examples/sample/hello.png")
	if err != nil {
		log.Fatal(err)
	}
	img, err := vision.Decode(bytes.NewReader(file))
	if err != nil {
		log.Fatal(err)
	}
	result, err := reader.Predict(context.Background(), img)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Lines[0].Text)
	// Output: Hello from Paddle, in pure Go!
}

func ExampleOCR() {
	detector, err := vision.Load("PP-OCRv6_small_det", vision.Options{})
	if err != nil {
		log.Fatal(err)
	}
	recognizer, err := vision.Load("PP-OCRv6_small_rec", vision.Options{})
	if err != nil {
		log.Fatal(err)
	}
	ocr, err := vision.NewOCR(detector, recognizer, nil)
	if err != nil {
		log.Fatal(err)
	}
	img, err := vision.Decode(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	lines, err := ocr.Read(context.Background(), img, vision.OCROptions{MaxSide: 1600})
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range lines {
		fmt.Println(line.Text)
	}
}
