package main

import (
	"fmt"
	"path/filepath"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/osfs"
)

type checkCommand struct {
	Dirs []string `arg:"" name:"dir" help:"Case folders, folders of them, or zip archives of them."`
	sessionFlags
	jsonFlag
	Rtol *float64 `help:"The relative tolerance, in place of the one in index.tsv."`
	Atol *float64 `help:"The absolute tolerance, in place of the one in index.tsv."`
}

// The outcomes of a case.
const (
	passedCase = "passed"
	failedCase = "failed"
	loadedCase = "loaded" // it has no expected values
)

type caseReport struct {
	Case   string `json:"case"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

func (k *checkCommand) Run(c *console) error {
	cases, err := k.find()
	if err != nil {
		return err
	}
	if err := k.startSandbox(c.ctx); err != nil {
		return err
	}
	reports := make([]caseReport, len(cases))
	count := map[string]int{}
	for i, one := range cases {
		reports[i] = k.judge(c, one)
		if c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		count[reports[i].Status]++
		if !k.JSON {
			reports[i].print(c)
		}
	}
	if k.JSON {
		err = c.printJSON(reports)
	} else {
		c.printf("%d passed, %d failed", count[passedCase], count[failedCase])
		if count[loadedCase] > 0 {
			c.printf(", %d without expected values", count[loadedCase])
		}
		c.printf("\n")
	}
	if count[failedCase] > 0 {
		return fmt.Errorf("%d of %d cases failed", count[failedCase], len(cases))
	}
	return err
}

func (k *checkCommand) find() ([]conformance.Case, error) {
	var cases []conformance.Case
	for _, dir := range k.Dirs {
		if name := filepath.Base(dir); name == "." || name == ".." { // its real name is its row in index.tsv
			dir, _ = filepath.Abs(dir)
		}
		found, err := conformance.Find(osfs.FS{}, filepath.ToSlash(filepath.Clean(dir)))
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

func (k *checkCommand) judge(c *console, one conformance.Case) caseReport {
	switch err := k.check(c, one); {
	case err != nil:
		return caseReport{one.Name, failedCase, err.Error()}
	case !one.Judged():
		return caseReport{Case: one.Name, Status: loadedCase}
	}
	return caseReport{Case: one.Name, Status: passedCase}
}

func (k *checkCommand) check(c *console, one conformance.Case) error {
	if !one.Judged() {
		return k.parse(c, one)
	}
	session, err := k.openFS(c, one.FS, one.Dir, k.options())
	if err != nil {
		return err
	}
	defer session.Close() //nolint:errcheck // it cannot fail
	if k.Rtol != nil {
		one.Tolerance.Relative = *k.Rtol
	}
	if k.Atol != nil {
		one.Tolerance.Absolute, one.Tolerance.Scaled = *k.Atol, false
	}
	return one.Check(c.ctx, session)
}

func (k *checkCommand) parse(c *console, one conformance.Case) error {
	if k.Sandbox {
		return k.box.Parse(c.ctx, one.FS, one.Dir)
	}
	_, err := core.LoadFS(one.FS, one.Dir, k.customOps...)
	return err
}

func (r caseReport) print(c *console) {
	switch r.Status {
	case failedCase:
		c.printf("FAIL %s: %s\n", r.Case, r.Error)
	case loadedCase:
		c.printf("--   %s: loads, and has no expected values\n", r.Case)
	default:
		c.printf("ok   %s\n", r.Case)
	}
}
