package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecomposeFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.pir")
	require.NoError(t, os.WriteFile(path, []byte(`
		%x = "data"() {name:"x",shape:[2,3],dtype:float32}
		%axis = "data"() {name:"axis",shape:[1],dtype:int64}
		%a = "gelu"(%x)
		%b = "relu"(%a)
		%c = "mean"(%b, %axis)
		%y = "fetch"(%c) {name:"y",col:0}`), 0o666))
	decompose := func(flags ...string) (int, string, string) {
		return invoke(t, append([]string{"print", path, "--passes", "decompose"}, flags...)...)
	}

	status, out, log := decompose("--decompose-deny", "gelu")
	require.Equal(t, done, status, log)
	require.Contains(t, out, "pd_op.gelu")
	require.NotContains(t, out, "pd_op.relu")
	require.Equal(t, "decompose keeps pd_op.mean: axis is not known until the program runs\n", log)

	status, out, log = decompose("--decompose-allow", "gelu,softmax", "--decompose-strict")
	require.Equal(t, done, status, log)
	require.NotContains(t, out, "pd_op.gelu")
	require.Contains(t, out, "pd_op.relu")

	status, _, log = decompose("--decompose-strict")
	require.Equal(t, failed, status)
	require.Contains(t, log, "cannot decompose it: axis is not known")

	status, _, log = invoke(t, "print", path, "--decompose-strict")
	require.Equal(t, 2, status)
	require.Contains(t, log, "need decompose among --passes")
}
