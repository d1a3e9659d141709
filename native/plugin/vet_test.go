package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/native/internal/wasmfile"
)

func moduleOf(section byte, content string) []byte {
	return wasmfile.Join(wasmfile.Section{ID: section, Content: []byte(content)})
}

// huge is the greatest number that the format has.
const huge = "\xff\xff\xff\xff\x0f"

func TestTablesAreBounded(t *testing.T) {
	const limit = "\x80\x80\x40"
	for tables, want := range map[string]string{
		"\x01\x70\x00\x05":        "\x01\x70\x01\x05" + limit,
		"\x01\x70\x01\x05\x09":    "\x01\x70\x01\x05\x09",
		"\x01\x70\x01\x05" + huge: "\x01\x70\x01\x05" + limit,
	} {
		bounded, err := vet(moduleOf(wasmfile.TableSection, tables))
		require.NoError(t, err)
		require.Equal(t, moduleOf(wasmfile.TableSection, want), bounded)
	}
	_, err := vet(moduleOf(wasmfile.TableSection, "\x01\x70\x00"+huge))
	require.ErrorContains(t, err, "past the limit")
	_, err = vet(moduleOf(wasmfile.TableSection, "\x01\x70"))
	require.ErrorIs(t, err, wasmfile.ErrMalformed)
}

func TestListsThatAreNotThereAreRefused(t *testing.T) {
	for name, module := range map[string][]byte{
		"types":       moduleOf(wasmfile.TypeSection, huge),
		"parameters":  moduleOf(wasmfile.TypeSection, "\x01\x60"+huge),
		"a name":      moduleOf(wasmfile.ImportSection, "\x01"+huge),
		"globals":     moduleOf(wasmfile.GlobalSection, huge),
		"an export":   moduleOf(wasmfile.ExportSection, "\x01"+huge),
		"elements":    moduleOf(wasmfile.ElementSection, "\x01\x00\x41\x00\x0b"+huge),
		"expressions": moduleOf(wasmfile.ElementSection, "\x01\x05\x70"+huge),
		"a body":      moduleOf(wasmfile.CodeSection, "\x01"+huge),
		"data":        moduleOf(wasmfile.DataSection, "\x01\x01"+huge),
	} {
		_, err := vet(module)
		assert.ErrorIs(t, err, wasmfile.ErrMalformed, name)
	}
	_, err := vet(moduleOf(wasmfile.CodeSection, "\x01\x08\x01"+huge+"\x7f\x0b"))
	assert.ErrorContains(t, err, "locals are past the limit")

	bounded, err := vet(moduleOf(wasmfile.CustomSection, "\x04name\x01\x05"+huge))
	require.NoError(t, err)
	assert.Equal(t, wasmfile.Join(), bounded)
}

// Go writes only the first kind, but other languages write the rest.
func TestEveryKindOfSegmentPasses(t *testing.T) {
	const offset, indices, expressions = "\x41\x80\x01\x0b", "\x02\x00\x81\x01", "\x02\xd2\x00\x0b\xd0\x70\x0b"
	for section, segments := range map[byte]string{
		wasmfile.ElementSection: "\x08" +
			"\x00" + offset + indices + "\x01\x00" + indices + "\x02\x00" + offset + "\x00" + indices + "\x03\x00" + indices +
			"\x04" + offset + expressions + "\x05\x70" + expressions + "\x06\x00" + offset + "\x70" + expressions + "\x07\x70" + expressions,
		wasmfile.DataSection: "\x03" + "\x00" + offset + "\x01a" + "\x01\x01b" + "\x02\x00" + offset + "\x01c",
	} {
		r := &wasmfile.Reader{Data: []byte(segments)}
		walk(section, r)
		require.NoError(t, r.Err)
		require.False(t, r.More())
	}
}
