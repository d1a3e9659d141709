//go:build go1.27 && !go1.28

package kernel

func supported() []Set { return []Set{V128} }

func supportedDots(Set) []Dot { return []Dot{DotWords} }
