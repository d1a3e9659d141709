package core

import (
	"errors"

	"github.com/pir/pir/core/internal/abort"
	"github.com/pir/pir/core/internal/exec"
	"github.com/pir/pir/core/internal/memory"
)

// Categories of error, for errors.Is. A missing file is fs.ErrNotExist, and a cancelled run its context's error.
var (
	// ErrInput is a feed that is missing, or has a dtype, rank or size that the model cannot take.
	ErrInput = errors.New("bad input")
	// ErrUnsupported is a model with ops that cannot run.
	ErrUnsupported = errors.New("unsupported model")
	// ErrNotFinite is a NaN or an infinity that Options.CheckNumerics found.
	ErrNotFinite = exec.ErrNotFinite
	// ErrOverBudget is a run that alone needs more than Options.MemoryBudget.
	ErrOverBudget = exec.ErrOverBudget
	// ErrOutOfMemory is a tensor or a run that needs more memory than the process can have.
	ErrOutOfMemory = memory.ErrExhausted
	// ErrInternal is a panic inside pir, or inside the functions of an op.Def. Its message holds the stack.
	ErrInternal = abort.ErrInternal
	// ErrClosed is a call on a Session after Close.
	ErrClosed = errors.New("the session is closed")
)
