package backward_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/internal/ops/optest"
	"github.com/pir/pir/core/ir"
	"github.com/pir/pir/core/tensor"
)

// The expected values are worked out by hand.
func TestGradientOps(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []float32
	}{
		"a list that is differentiated through a decomposition": {`
			%b = "full"() {shape:[3],value:1,dtype:float32}
			%inputs = "builtin.combine"(%x, %b)
			%d = "full"() {shape:[2,3],value:2,dtype:float32}
			%ds = "builtin.combine"(%d, %d)
			%both = "meshgrid_grad"(%inputs, %ds)
			%dx, %db = "builtin.split"(%both)`, []float32{6, 6}},
		"a list that has one tensor twice": {`
			%inputs = "builtin.combine"(%x, %x)
			%d = "full"() {shape:[],value:2,dtype:float32}
			%both = "multi_dot_grad"(%inputs, %d)
			%dx, %again = "builtin.split"(%both)`, []float32{1, -6}},
		"a loss that passes on only its residual": {`
			%d = "full"() {shape:[2],value:2,dtype:float32}
			%dx, %dlabel = "huber_loss_grad"(%x, %d) {delta:1}`, []float32{-1, 2}},
	} {
		model, err := core.NewModel()
		require.NoError(t, err)
		model.Program, err = ir.Parse(`%x = "data"() {name:"x",shape:[2],dtype:float32}`+c.text+`
			%out = "fetch"(%dx) {name:"dx",col:0}`, model.Registry)
		require.NoError(t, err, name)
		session, err := core.NewSession(model, core.Options{})
		require.NoError(t, err, name)
		got, err := session.Run(t.Context(), map[string]*tensor.Tensor{"x": tensor.Vector[float32](0.5, -3)})
		require.NoError(t, err, name)
		assert.Equal(t, c.want, tensor.Values[float32](got[0]), name)
	}
}

func TestAPermutationOutOfRangeIsNamed(t *testing.T) {
	optest.Rejects(t, optest.Call("transpose_grad", optest.Floats(2, 3), []int{0, 7}).Gives("axis 7 is out of range"))
}
