package core

import (
	"context"

	"github.com/pir/pir/core/internal/ops/push"
	"github.com/pir/pir/core/tensor"
	"github.com/pir/pir/internal/files"
)

// Tables is where a session's push ops send their gradients. The Client of package table is one.
// The tensors are valid only until the call returns.
type Tables interface {
	// Push takes the gradients of push_dense, by the names of their parameters.
	Push(ctx context.Context, table int, gradients map[string]*tensor.Tensor) error
	// PushRows takes those of push_sparse_v2: a matrix with a row for each of rows.
	PushRows(ctx context.Context, table int, rows []int, gradients *tensor.Tensor) error
}

func (m *Model) bindTables(options Options) (err error) {
	pushes := push.Find(m.Program)
	switch {
	case len(pushes) == 0:
	case options.Tables == nil:
		options.warn(pushes[0].Name + " has no effect, since there are no parameter tables")
	default:
		m.Registry, err = push.Bind(m.Program, m.Registry, options.Tables)
	}
	return err
}

func (o Options) warn(message string) {
	if o.Warn == nil {
		o.Warn = files.WarnOnce
	}
	o.Warn(message)
}
