// Package control declares branches, loops and tensor arrays, and the ops that check a program as it runs.
package control

import "github.com/pir/pir/core/internal/declare"

// The ops with regions.
const (
	IfOp    = "pd_op.if"
	WhileOp = "pd_op.while"
)

// Defs returns the family's declarations.
func Defs() []declare.Op {
	return []declare.Op{
		branch, selectInput, selectOutput, loop, pyLayer,
		createArray, assignArray, arrayLength, arrayRead, arrayWrite, arrayPop, sliceArray, sliceArrayDense, arrayToTensor,
		createArrayLike, tensorToArray, addNArray, addArrays,
		printTensor, assertion, depend,
	}
}
