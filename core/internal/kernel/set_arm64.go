package kernel

import "golang.org/x/sys/cpu"

func supported() []Set { return []Set{NEON} }

func supportedDots(Set) []Dot {
	if cpu.ARM64.HasASIMDDP {
		return []Dot{DotBytes}
	}
	return nil
}
