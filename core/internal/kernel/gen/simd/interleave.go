package simd

import "slices"

// SideBySide describes n computations that have the same instructions and no branches, and returns their results.
// They take turns, and share their constants: a processor sees too little ahead to overlap long chains itself.
func (b *Builder) SideBySide(n int, compute func(i int) Vec) []Vec {
	start, results := len(b.code), make([]Vec, n)
	for i := range results {
		results[i] = compute(i)
	}
	apart := slices.Clone(b.code[start:])
	b.code = b.code[:start]
	shared, length := map[Vec]Vec{}, len(apart)/n
	rename := func(vectors []Vec) {
		for i, v := range vectors {
			if same, ok := shared[v]; ok {
				vectors[i] = same
			}
		}
	}
	for step, first := range apart[:length] {
		for i := range n {
			in := apart[i*length+step]
			if i > 0 && in.Address == first.Address && in.Imm == first.Imm && (in.Op == OpConst || in.Op == OpSplat) {
				shared[in.Out] = first.Out
				continue
			}
			rename(in.In)
			b.emit(in)
		}
	}
	rename(results)
	return results
}
