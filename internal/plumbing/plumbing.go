// Package plumbing lets a public type have methods that flow's own packages can call and that are
// promised to nobody. The type embeds a [Handle] under an unexported name, and callers use [Of].
package plumbing

// A Handle holds the value that has those methods.
type Handle[T any] struct{ value T }

// Hold makes a handle.
func Hold[T any](value T) Handle[T] { return Handle[T]{value} }

func (h Handle[T]) held() T { return h.value }

// A Slot is a handle that callers fill: Of gives a pointer to its value.
type Slot[T any] struct{ value T }

func (s *Slot[T]) held() *T { return &s.value }

// Of returns what the owner's handle holds.
func Of[T any](owner interface{ held() T }) T { return owner.held() }
