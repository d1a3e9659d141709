// Package testenv sets up what tests need: fixed seeds, mpirun, plug-ins, and examples that can be skipped.
package testenv
