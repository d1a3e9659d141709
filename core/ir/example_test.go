package ir_test

import (
	"fmt"
	"log"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/ir"
)

// A program is parsed, and its relu is replaced by a tanh.
func Example() {
	program, err := ir.Parse(`{
		%x = "data"() {name: "x", shape: [-1, 4], dtype: float32}
		%y = "relu"(%x)
		"fetch"(%y) {name: "y", col: 0}
	}`, core.Registry())
	if err != nil {
		log.Fatal(err)
	}
	relu := program.Body.First().Next()
	tanh := ir.NewBuilder(core.Registry(), program.Body).Before(relu).Value("tanh", relu.Operand(0))
	relu.Result(0).ReplaceWith(tanh)
	if err := relu.Erase(); err != nil {
		log.Fatal(err)
	}
	for o := range program.Body.Walk() {
		fmt.Println(o.Name, o.Result(0).Type)
	}
	// Output:
	// pd_op.data tensor<-1x4xf32>
	// pd_op.tanh tensor<-1x4xf32>
	// pd_op.fetch tensor<-1x4xf32>
}
