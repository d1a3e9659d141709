package main

import (
	"context"
	"fmt"
)

func Example() {
	fmt.Println(run(context.Background(), nil))
	// Output:
	// [1 8 27]
	// [3 12 27]
	// [6 12 18]
	// <nil>
}
