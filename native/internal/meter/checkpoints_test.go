package meter

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Go writes few of these, but the compilers of other languages do.
func TestEveryKindOfInstructionIsPassedWhole(t *testing.T) {
	for _, whole := range []string{
		"\x02\x40", "\x03\x7b", "\x04\x81\x01", "\x0e\x02\x00\x01\x10", "\x11\x80\x80\x80\x80\x00\x00", "\x1c\x01\x70", "\x25\x10", "\x26\x10",
		"\xc0", "\xd0\x6f", "\xd1", "\xd2\x10", "\xfc\x00", "\xfc\x08\x10\x00", "\xfc\x09\x10", "\xfc\x8a\x00\x00\x00", "\xfc\x0c\x10\x10",
		"\xfc\x0d\x10", "\xfc\x0e\x10\x10", "\xfc\x0f\x10", "\xfc\x10\x10", "\xfc\x11\x10", "\xfd\x54\x00\x10\x0f", "\xfd\xe4\x01",
	} {
		r := read([]byte(whole))
		assert.Len(t, slices.Collect(r.instructions()), 1, "%x", whole)
		assert.NoError(t, r.Err, "%x", whole)
	}
}

func TestOnlyATrustedModuleMayHandleExceptions(t *testing.T) {
	for _, whole := range []string{"\x08\x10", "\x0a", "\x1f\x40\x02\x00\x10\x10\x03\x10"} {
		for _, trusted := range []bool{true, false} {
			r := read([]byte(whole))
			r.exceptions = trusted
			assert.Equal(t, trusted, len(slices.Collect(r.instructions())) == 1 && r.Err == nil, "%x", whole)
		}
	}
}

func TestWhatCouldHideACallIsRefused(t *testing.T) {
	for name, body := range map[string]string{
		"a tail call": "\x12\x01", "a typed reference": "\x02\x63\x44", "a padded vector opcode": "\xfd\x80\x10\x01", "a later bulk opcode": "\xfc\x8a\x02",
	} {
		_, err := AddCheckpoints(moduleOf(code(body), 1))
		assert.Error(t, err, name)
	}
}

func TestWhatCanTakeLongIsFollowedByACheckpoint(t *testing.T) {
	c := &checkpointer{imported: 1, count: code{}.op(nop)}
	for body, want := range map[string]code{
		"\x10\x01": c.count, "\x10\x00": checkpoint, "\x11\x00\x00": checkpoint, "\x20\x00\xfc\x11\x00": checkpoint,
		"\x41\x10\xfc\x0b\x00": nil, "\x41\x7f\xfc\x0b\x00": checkpoint,
	} {
		require.Equal(t, slices.Concat(c.count, code(body), want), c.appendBody(nil, read([]byte(body))), "%x", body)
	}
}
