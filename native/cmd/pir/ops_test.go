package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/tensor"
)

const opsPage = `# Ops

Generated from the registry by ~go generate ./native/cmd/pir~; do not edit.
~pir ops NAME~ shows the same for one op, found by either name, and ~pir ops --json~ for all.

There are %d ops: %d are primitive, %d have a decomposition and %d have a gradient rule.
An op with a decomposition but no gradient rule is differentiated through the former.

## Primitives

The [decompose pass](passes.md#decomposition) ends in these, and none of them has a decomposition.
Ops that are neither primitive nor decomposed, such as convolution, pooling and interpolation, stay as they are.

%s

## All ops

Names without a dialect are in ~pd_op~. A ~?~ marks an optional operand; ~Scalar~ and ~IntArray~ are operands that a
constant or a computed value feeds. "In place" means that the op has a form with a trailing underscore.
The dtypes are those that its kernels take. An op without any runs through its decomposition, is resolved when
the program is compiled, or, failing both, can be loaded, rewritten and saved but not run.

| Op | Signature | Legacy names | Dtypes | Facts and rules |
|---|---|---|---|---|
%s`

// dtypeFamilies shortens lists of dtypes.
var dtypeFamilies = strings.NewReplacer(
	tensor.AllDTypes.String(), "all", tensor.Ints.String(), "integers", tensor.Floats.String(), "floats", tensor.Complexes.String(), "complex",
)

func opsMarkdown(reports []opReport) string {
	var primitives []string
	var rows strings.Builder
	count := map[string]int{}
	for _, r := range reports {
		name, facts := "~"+strings.TrimPrefix(r.Name, "pd_op.")+"~", r.rules()
		if r.InPlace {
			facts = append(facts, "in place")
		}
		if r.Primitive {
			primitives, facts = append(primitives, name), append([]string{"primitive"}, facts...)
		}
		for _, fact := range facts {
			count[fact]++
		}
		fmt.Fprintf(&rows, "| %s | ~%s~ | %s | %s | %s |\n", name, strings.TrimPrefix(r.Signature, r.Name),
			strings.Join(r.Legacy, ", "), cmp.Or(dtypeFamilies.Replace(strings.Join(r.DTypes, ", ")), "none"), strings.Join(facts, ", "))
	}
	page := fmt.Sprintf(opsPage, len(reports), len(primitives), count["decompose"], count["gradient"], strings.Join(primitives, " "), &rows)
	return strings.ReplaceAll(page, "~", "`")
}

func TestOpsPageIsCurrent(t *testing.T) {
	missing, err := os.ReadFile("../../../internal/conformance/missing_ops.txt")
	require.NoError(t, err)
	requireGolden(t, "../../../docs/ops.md", opsMarkdown(decoded[[]opReport](t, "ops"))+"\n"+string(missing))
}

func TestOpsShowsRulesAndPrimitives(t *testing.T) {
	require.Contains(t, succeed(t, "ops", "squeeze2"), "rules       decompose")
	require.NotContains(t, succeed(t, "ops", "squeeze2"), "primitive")
	require.Contains(t, succeed(t, "ops", "reshape"), "primitive")
}
