package kernel

import "golang.org/x/sys/cpu"

func supported() []Set {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA:
		return nil
	case x86.HasAVX512F && x86.HasAVX512VL && x86.HasAVX512BW && x86.HasAVX512DQ:
		if x86.HasAMXTile && x86.HasAMXBF16 && x86.HasAMXInt8 && matricesPermitted() {
			return []Set{AVX2, AVX512, AMX}
		}
		return []Set{AVX2, AVX512}
	}
	return []Set{AVX2}
}

func supportedDots(s Set) []Dot {
	if s == AVX2 && cpu.X86.HasAVXVNNI || s != AVX2 && cpu.X86.HasAVX512VNNI {
		return []Dot{DotWords, DotPairs, DotBytes}
	}
	return []Dot{DotWords, DotPairs}
}
