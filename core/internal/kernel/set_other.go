//go:build !amd64 && !arm64 && !(wasm && go1.27 && !go1.28)

package kernel

func supported() []Set { return nil }

func supportedDots(Set) []Dot { return nil }
