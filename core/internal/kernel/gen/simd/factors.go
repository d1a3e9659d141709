package simd

// markScalarFactors finds each Splat that is only ever a factor of a multiply-add, so that a plain load can serve.
func (b *Builder) markScalarFactors() {
	splats := map[Vec]int{}
	for i, in := range b.code {
		if in.Op == OpSplat {
			splats[in.Out] = i
		}
	}
	for i := range b.code {
		in := &b.code[i]
		if splat, ok := splats[in.Out]; ok && splat != i {
			delete(splats, in.Out)
		}
		if in.Op.takesScalarFactor() {
			if _, ok := splats[in.In[1]]; !ok {
				in.In = []Vec{in.In[1], in.In[0], in.In[2]}
			}
		}
		for position, v := range in.In {
			if !in.Op.takesScalarFactor() || position != 1 {
				delete(splats, v)
			}
		}
	}
	for _, i := range splats {
		b.code[i].FirstLane = true
	}
	for i, in := range b.code {
		if in.Op.takesScalarFactor() {
			_, b.code[i].FirstLane = splats[in.In[1]]
		}
	}
}

func (op Op) takesScalarFactor() bool { return op == OpMulAdd || op == OpAddDotBytes }
