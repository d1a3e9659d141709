package kernel

import "unsafe"

// A relation is numbered as in the generator. The two that are left out are these with the operands swapped.
type relation int

const (
	equalTo relation = iota
	notEqualTo
	lessThan
	atMost
	// ofIntegers is added to a relation to make the variant for int32.
	ofIntegers
)

// Compare tests each element of x against that of y, which it takes as T. results is as in [driver.Compare].
func Compare[T Float | int32 | int64](set Set, results [3]bool, dst []bool, x, y []byte) {
	less, equal, greater := results[0], results[1], results[2]
	r := pick(less == greater, pick(equal, equalTo, notEqualTo), pick(equal, atMost, lessThan))
	if greater {
		x, y = y, x
	}
	done := 0
	if isInteger := T(1)/2 == 0; unsafe.Sizeof(T(0)) == 4 && set != V128 { // which cannot store bytes
		done = set.grouped(len(dst))
		(&compareArgs{pick(isInteger, r+ofIntegers, r), dst, x[:4*done], y[:4*done], done}).run(set)
	}
	compare(r, dst[done:], Elements[T](x)[done:], Elements[T](y)[done:])
}

type compareArgs struct {
	variant relation
	dst     []bool
	x, y    []byte
	count   int
}

func (args *compareArgs) portable() {
	if dst := args.dst[:args.count]; args.variant < ofIntegers {
		compare(args.variant, dst, Elements[float32](args.x), Elements[float32](args.y))
	} else {
		compare(args.variant-ofIntegers, dst, Elements[int32](args.x), Elements[int32](args.y))
	}
}

func compare[T Float | int32 | int64](r relation, dst []bool, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	switch r {
	case lessThan:
		for i, v := range x {
			dst[i] = v < y[i]
		}
	case atMost:
		for i, v := range x {
			dst[i] = v <= y[i]
		}
	default:
		for i, v := range x {
			dst[i] = (v == y[i]) == (r == equalTo)
		}
	}
}

// Where picks x where the condition is not 0, and y elsewhere. Their elements have size bytes: 1, 2, 4 or 8.
func (s Set) Where(size int, dst, condition, x, y []byte) {
	switch size {
	case 1:
		where[uint8](dst, condition, x, y)
	case 2:
		where[uint16](dst, condition, x, y)
	case 4:
		done := s.grouped(len(condition))
		(&whereArgs{dst[:4*done], condition[:done], x[:4*done], y[:4*done], done}).run(s)
		where[uint32](dst[4*done:], condition[done:], x[4*done:], y[4*done:])
	default:
		where[uint64](dst, condition, x, y)
	}
}

type whereArgs struct {
	dst, condition, x, y []byte
	count                int
}

func (args *whereArgs) portable() {
	where[uint32](args.dst, args.condition[:args.count], args.x, args.y)
}

// where picks by masks, since a branch would be mispredicted.
func where[T uint8 | uint16 | uint32 | uint64](dst, condition, x, y []byte) {
	n := len(condition)
	out, yes, no := Elements[T](dst)[:n], Elements[T](x)[:n], Elements[T](y)[:n]
	for i, holds := range condition {
		out[i] = no[i] ^ (yes[i]^no[i])&-T(bit(holds != 0))
	}
}
