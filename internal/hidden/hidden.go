// Package hidden lets a public type carry a part that this module's other packages can reach, and its users cannot.
package hidden

// Part holds a T. A public struct embeds it through an unexported alias, which keeps it out of the struct's API.
type Part[T any] struct{ value T }

func (p *Part[T]) part() *T { return &p.value }

// Holder is a pointer to a struct that embeds a Part.
type Holder[T any] interface{ part() *T }

// Of returns the part that h holds.
func Of[T any](h Holder[T]) *T { return h.part() }
