package legacy

import (
	"cmp"
	"strings"

	"github.com/pir/pir/core/op"
)

// Verbatim returns the names of an op whose slots are not in CamelCase, as those of Paddle's later ops are not.
// Each word is a name that stays as it is, or else name=legacy.
func Verbatim(words string) op.Names {
	names := op.Names{}
	for word := range strings.FieldsSeq(words) {
		name, other, _ := strings.Cut(word, "=")
		names[name] = cmp.Or(other, name)
	}
	return names
}
