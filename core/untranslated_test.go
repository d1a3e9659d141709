package core_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
)

const squeezed = `%x = "data"() {name:"x",shape:[1,1],dtype:float32}
%y = "squeeze"(%x) {axis:[0]}
%z = "exp"(%y)
%out = "fetch"(%z) {name:"z",col:0}`

func TestUntranslatedKeepsTheSavedOps(t *testing.T) {
	files, err := core.Encode(parse(t, squeezed), "m.pdmodel")
	require.NoError(t, err)
	program, err := core.Untranslated(fstest.MapFS{"m.pdmodel": {Data: files["m.pdmodel"]}}, ".")
	require.NoError(t, err)
	var names []string
	for o := range program.Body.Ops() {
		names = append(names, o.Name)
	}
	assert.Equal(t, []string{"pd_op.feed", "legacy.squeeze2", "legacy.exp", "pd_op.fetch"}, names)
}
