//go:build nompi || !((linux || darwin) && (amd64 || arm64))

package mpi

import "errors"

func openLibrary() (lookUp func(name string) (uintptr, error), err error) {
	return nil, errors.New("this build has no MPI support: it needs Open MPI, on Linux or macOS on amd64 or arm64, without the nompi tag")
}

// Without a library, nothing reaches these.

func invoke(uintptr, ...uintptr) {}

func keepingSignals(func()) {}
