package main

import (
	"compress/gzip"
	"io"
	"io/fs"
)

// embedded holds the WASI guest and the playground in the binaries of make install and make dist. It is nil in any other.
var embedded fs.FS

func embeddedGuest() ([]byte, error) {
	file, err := embedded.Open("pir-wasi.wasm.gz")
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	guest, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(guest)
}
