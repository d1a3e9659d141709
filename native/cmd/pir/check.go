package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pir/pir/core"
	"github.com/pir/pir/internal/conformance"
	"github.com/pir/pir/internal/files"
)

type checkCommand struct {
	Dirs []string `arg:"" name:"dir" help:"Case folders, folders of them, or zip archives of them."`
	Rtol *amount  `placeholder:"R" help:"The relative tolerance, in place of the one in index.tsv."`
	Atol *amount  `placeholder:"A" help:"The absolute tolerance, in place of the one in index.tsv."`
	jsonFlag
	sessionFlags
	rankFlags `group:"Ranks:"`
}

// The outcomes of a case.
const (
	passedCase  = "passed"
	failedCase  = "failed"
	loadedCase  = "loaded"  // it has no expected values
	skippedCase = "skipped" // it needs more ranks
)

type caseReport struct {
	Case   string `json:"case"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	// LargestError is nil if no output was measured in this process.
	LargestError *magnitude `json:"largest_error,omitempty"`
}

func (k *checkCommand) validate() error {
	return cmp.Or(k.sessionFlags.validate(), k.rankFlags.validate(k.Sandbox))
}

func (k *checkCommand) Run(c *console) error {
	return k.withTeam(func(t *team) error {
		if t != nil && t.here[0] > 0 { // every process learns each outcome, and the first reports it
			c = &console{ctx: c.ctx, out: io.Discard, log: c.log}
		}
		return k.checkAll(c, t)
	})
}

func (k *checkCommand) checkAll(c *console, t *team) error {
	cases, err := k.findForRanks(t)
	if err != nil {
		return err
	}
	if err := k.startSandbox(c.ctx); err != nil {
		return err
	}
	tally, list := map[string]int{}, c.jsonList()
	for _, one := range cases {
		report := k.judge(c, t, one)
		if c.ctx.Err() != nil {
			break
		}
		tally[report.Status]++
		if k.JSON {
			list.add(report)
		} else {
			report.print(c)
		}
	}
	if k.JSON {
		err = list.close()
	} else {
		printTally(c, tally)
	}
	return cmp.Or(c.ctx.Err(), verdict(tally, len(cases)), err)
}

func printTally(c *console, tally map[string]int) {
	c.printf("%d passed, %d failed", tally[passedCase], tally[failedCase])
	if tally[loadedCase] > 0 {
		c.printf(", %d without expected values", tally[loadedCase])
	}
	if tally[skippedCase] > 0 {
		c.printf(", %d for more ranks", tally[skippedCase])
	}
	c.printf("\n")
}

func verdict(tally map[string]int, cases int) error {
	switch {
	case tally[failedCase] > 0:
		return fmt.Errorf("%d of %d cases failed", tally[failedCase], cases)
	case tally[skippedCase] == cases:
		return errors.New("every case needs more ranks")
	}
	return nil
}

// rankedCase is a case as each rank sees it: one for all, or with {rank} in a folder's name one for each.
type rankedCase []conformance.Case

func (r rankedCase) on(id int) conformance.Case { return r[id%len(r)] }

func (k *checkCommand) findForRanks(t *team) ([]rankedCase, error) {
	views := 1
	if t != nil && strings.Contains(strings.Join(k.Dirs, ""), placeholder) {
		views = t.size
	}
	var cases []rankedCase
	for id := range views {
		found, err := k.find(id)
		if err != nil {
			return nil, err
		}
		if id == 0 {
			cases = make([]rankedCase, len(found))
		}
		if len(found) != len(cases) {
			return nil, fmt.Errorf("rank %d has %d cases, and rank 0 has %d", id, len(found), len(cases))
		}
		for i, one := range found {
			one.Tolerance = overridden(one.Tolerance, k.Rtol, k.Atol)
			cases[i] = append(cases[i], one)
		}
	}
	return cases, nil
}

func (k *checkCommand) find(rank int) ([]conformance.Case, error) {
	var cases []conformance.Case
	for _, dir := range k.Dirs {
		if name := filepath.Base(dir); name == "." || name == ".." { // its real name is its row in index.tsv
			dir, _ = filepath.Abs(dir)
		}
		found, err := conformance.Find(files.OS{}, filepath.ToSlash(filepath.Clean(forRank(dir, rank))))
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

// overridden returns a tolerance with the parts that flags have given.
func overridden(tolerance conformance.Tolerance, rtol, atol *amount) conformance.Tolerance {
	if rtol != nil {
		tolerance.Relative = float64(*rtol)
	}
	if atol != nil {
		tolerance.Absolute, tolerance.Scaled = float64(*atol), false
	}
	return tolerance
}

// judge runs a distributed case on its own number of ranks unless the command has a team.
func (k *checkCommand) judge(c *console, t *team, views rankedCase) caseReport {
	var largest largestError
	for i := range views {
		views[i].Measured = largest.note
	}
	one, status := views.on(0), passedCase
	var err error
	switch ranks := one.Ranks(); {
	case t != nil && ranks > t.size, k.Sandbox && ranks > 0:
		return caseReport{Case: one.Name, Status: skippedCase, Error: fmt.Sprintf("needs %d ranks", ranks)}
	case t != nil && (ranks > 0 || one.Judged()):
		err = k.checkOn(c, t, views)
	case ranks > 0:
		err = k.checkOn(c, localTeam(ranks, nil), views)
	case one.Judged():
		err = k.check(c, one)
	default:
		status, err = loadedCase, k.parse(c, one)
	}
	if err != nil {
		return caseReport{one.Name, failedCase, err.Error(), largest.value}
	}
	return caseReport{Case: one.Name, Status: status, LargestError: largest.value}
}

// largestError gathers the deviations of a case's outputs, on all its ranks.
type largestError struct {
	sync.Mutex
	value *magnitude
}

func (l *largestError) note(d conformance.Deviation) {
	l.Lock()
	defer l.Unlock()
	if l.value == nil || magnitude(d.Error) > *l.value {
		l.value = new(magnitude(d.Error))
	}
}

func (k *checkCommand) check(c *console, one conformance.Case) error {
	session, err := k.openFS(c, one.FS, one.Dir, k.options())
	if err != nil {
		return err
	}
	defer session.Close() //nolint:errcheck // it cannot fail
	return one.Check(c.ctx, session)
}

func (k *checkCommand) checkOn(c *console, t *team, views rankedCase) error {
	return t.run(c.ctx, func(ctx context.Context, rank core.Rank) error {
		one := views.on(rank.ID())
		return one.CheckRank(ctx, rank, func(rank core.Rank) (conformance.Runner, error) {
			options := k.options()
			options.Rank, options.Rings = rank, t.rings
			return k.openFS(c.onRank(ctx, rank, io.Discard), one.FS, one.Dir, options)
		})
	})
}

func (k *checkCommand) parse(c *console, one conformance.Case) error {
	if k.Sandbox {
		return k.box.Parse(c.ctx, one.FS, one.Dir)
	}
	_, err := core.LoadFS(one.FS, one.Dir, k.customOps...)
	return err
}

func (r caseReport) print(c *console) {
	measure := ""
	if r.LargestError != nil {
		measure = fmt.Sprintf(" (largest error %v)", *r.LargestError)
	}
	switch r.Status {
	case failedCase:
		c.printf("FAIL %s: %s%s\n", r.Case, r.Error, measure)
	case skippedCase:
		c.printf("--   %s: %s\n", r.Case, r.Error)
	case loadedCase:
		c.printf("--   %s: loads, and has no expected values\n", r.Case)
	default:
		c.printf("ok   %s%s\n", r.Case, measure)
	}
}
