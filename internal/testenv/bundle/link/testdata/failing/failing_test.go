package failing_test

import "fmt"

func Example() {
	fmt.Println("this")
	// Output: that
}
