//go:build js

package main

import (
	"fmt"
	"reflect"

	"github.com/pir/pir/core"
)

// resident is embedded in the types that stay in Go. A pointer to one crosses as a number, its handle.
type resident struct{}

func (resident) staysInGo() {}

var (
	residentType = reflect.TypeFor[interface{ staysInGo() }]()
	residents    = map[int]reflect.Value{}
	lastHandle   int
)

func keep(object reflect.Value) (handle int) {
	lastHandle++
	residents[lastHandle] = object
	return lastHandle
}

func find(handle int, target reflect.Value) error {
	object, found := residents[handle]
	if !found {
		return fmt.Errorf("%w, or the model was disposed", core.ErrClosed)
	}
	target.Set(object)
	return nil
}

func dispose(handle int) { delete(residents, handle) }
