package tensor_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/pir/pir/core/tensor"
)

// A tensor shares the memory of its slice, and travels as a NumPy file.
func Example() {
	pixels := []float32{1, 2, 3, 4, 5, 6}
	image, err := tensor.New(pixels, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	pixels[0] = 7

	var file bytes.Buffer
	if err := tensor.WriteNPY(&file, image); err != nil {
		log.Fatal(err)
	}
	read, err := tensor.ReadNPY(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(read, tensor.Values[float32](read))
	// Output: float32[2, 3] [7 2 3 4 5 6]
}
