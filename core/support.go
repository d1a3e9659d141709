package core

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pir/pir/core/internal/exec"
)

// Unsupported is an op that cannot run.
type Unsupported struct {
	Op     string
	Reason string
}

// Unsupported returns each op that cannot run, once for each reason, sorted by name.
func (m *Model) Unsupported() []Unsupported {
	found := map[Unsupported]bool{}
	for o := range m.Body.Walk() {
		if err := exec.Runnable(m.Registry, o); err != nil {
			found[Unsupported{o.Name, err.Error()}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Unsupported) int {
		return strings.Compare(a.Op+" "+a.Reason, b.Op+" "+b.Reason)
	})
}

// checkRunnable names all that keeps the model from running.
func (m *Model) checkRunnable() error {
	var reasons []string
	var hint string
	for _, u := range m.Unsupported() {
		if m.Registry.Lookup(u.Op) == nil && !strings.HasPrefix(u.Op, "pd_op.") {
			hint = "; a custom op must be declared, or come from a plug-in, when the model is loaded"
		}
		reasons = append(reasons, fmt.Sprintf("%s (%s)", u.Op, u.Reason))
	}
	if len(reasons) > 0 {
		return fmt.Errorf("%w: these ops cannot run: %s%s", ErrUnsupported, strings.Join(reasons, ", "), hint)
	}
	for o := range m.Body.Walk() {
		if name, ok := o.ParameterName(); ok && o.Used() && m.Params[name] == nil {
			return &missingWeights{graph: m.GraphFile, parameter: name}
		}
	}
	return nil
}

type missingWeights struct{ graph, parameter string }

func (e *missingWeights) Error() string {
	if e.graph == "" {
		return fmt.Sprintf("the parameter %s has no value", e.parameter)
	}
	return fmt.Sprintf("%s has no weights: nothing beside it (a .pdiparams file, as a rule) holds the parameter %s", e.graph, e.parameter)
}

func (e *missingWeights) Unwrap() error { return fs.ErrNotExist }

// FLOPs counts the arithmetic of the ops outside loops and branches, with a multiply-add as two. It reports false
// if an input has an unknown dimension: [Model.FixInput] settles that.
func (m *Model) FLOPs() (int64, bool) {
	if slices.ContainsFunc(m.Inputs(), func(p Port) bool { return !p.Shape.Known() }) {
		return 0, false
	}
	var total int64
	for o := range m.Body.Ops() {
		total += exec.FLOPs(m.Registry, o)
	}
	return total, true
}
