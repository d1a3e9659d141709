package main

import (
	"fmt"
	"strings"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/op"
	"github.com/pir/pir/core/shard"
	"github.com/pir/pir/core/tensor"
)

//go:generate go test -run TestOpsPageIsCurrent -update

type opsCommand struct {
	Name string `arg:"" optional:"" help:"An op's name, in PIR or in legacy programs."`
	jsonFlag
}

type opReport struct {
	Name      string   `json:"name"`
	Signature string   `json:"signature"`
	InPlace   bool     `json:"in_place"`
	Legacy    []string `json:"legacy"`
	Kernels   []string `json:"kernels"`
	Decompose bool     `json:"decompose"`
	Gradient  bool     `json:"gradient"`
	Shard     bool     `json:"shard"`
	Primitive bool     `json:"primitive"`
	// DTypes are those that any kernel takes.
	DTypes []string `json:"dtypes"`
}

func (o *opsCommand) Run(c *console) error {
	if o.Name != "" {
		return o.describeOne(c)
	}
	var reports []opReport
	for _, schema := range core.Registry().All() {
		reports = append(reports, describeOp(schema))
	}
	if o.JSON {
		return c.printJSON(reports)
	}
	for _, report := range reports {
		c.printf("%s\n", report.Signature)
	}
	return nil
}

func (o *opsCommand) describeOne(c *console) error {
	schema := core.Registry().Lookup(o.Name)
	if schema == nil {
		schema = core.Registry().LookupLegacy(o.Name)
	}
	if schema == nil {
		return fmt.Errorf("there is no op %s: pir ops lists them all", o.Name)
	}
	report := describeOp(schema)
	if o.JSON {
		return c.printJSON(report)
	}
	c.printf("%s\n", report.Signature)
	if report.InPlace {
		c.printf("  in place    %s_\n", strings.TrimSuffix(report.Name, "_"))
	}
	if len(report.Legacy) > 0 {
		c.printf("  legacy      %s\n", strings.Join(report.Legacy, ", "))
	}
	for _, kernel := range report.Kernels {
		c.printf("  kernel      %s\n", kernel)
	}
	if rules := report.rules(); len(rules) > 0 {
		c.printf("  rules       %s\n", strings.Join(rules, ", "))
	}
	if report.Primitive {
		c.printf("  primitive   decomposition ends in it\n")
	}
	return nil
}

func describeOp(schema *op.Schema) opReport {
	report := opReport{
		Name: schema.Name, Signature: schema.String(), InPlace: len(schema.InPlace) > 0,
		Legacy: append([]string{}, schema.LegacyTypes()...), Kernels: formatted(schema.Kernels), Decompose: schema.Decompose != nil,
		Gradient: schema.Gradient != nil, Primitive: schema.Traits.Has(op.Primitive),
		Shard: shard.HasRule(schema), DTypes: []string{},
	}
	var dtypes tensor.DTypes
	for _, kernel := range schema.Kernels {
		dtypes |= kernel.DTypes
	}
	if dtypes != 0 {
		report.DTypes = strings.Split(dtypes.String(), ", ")
	}
	return report
}

func (r opReport) rules() []string {
	var rules []string
	if r.Decompose {
		rules = append(rules, "decompose")
	}
	if r.Gradient {
		rules = append(rules, "gradient")
	}
	if r.Shard {
		rules = append(rules, "shard")
	}
	return rules
}
