package hub_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/native/hub"
)

func ExampleFetch() {
	folder, err := hub.Fetch(context.Background(), "hf:PaddlePaddle/PP-OCRv5_mobile_rec", hub.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := core.Load(folder)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Inputs()[0].Name, "in", model.Format)
	// Output: x in PIR JSON version 3
}
