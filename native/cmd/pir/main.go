// Command pir inspects, rewrites and runs Paddle's models.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
)

type commands struct {
	Version kong.VersionFlag `help:"Tell the version and the build."`

	Run     runCommand     `cmd:"" help:"Run a model on images or on arrays."`
	OCR     ocrCommand     `cmd:"" name:"ocr" help:"Read the text of images and PDFs."`
	Parse   parseCommand   `cmd:"" help:"Turn images and PDFs into Markdown, or JSON with their structure."`
	Serve   serveCommand   `cmd:"" help:"Answer PaddleX's HTTP API for OCR and layout parsing."`
	Info    infoCommand    `cmd:"" help:"Describe a model: its format, inputs, outputs, parameters and ops."`
	Print   printCommand   `cmd:"" help:"Print a model's text form."`
	Convert convertCommand `cmd:"" help:"Save a model as Paddle 3 JSON, as a legacy program, as text or as ONNX."`
	Grad    gradCommand    `cmd:"" help:"Save a model's backward program."`
	Bench   benchCommand   `cmd:"" help:"Time a model."`
	Check   checkCommand   `cmd:"" help:"Run cases against their expected values."`
	Diff    diffCommand    `cmd:"" help:"Compare two models, or two ways to run one: ops, weights, and values layer by layer."`
	Doctor  doctorCommand  `cmd:"" help:"Check this machine's kernels or GPU against the portable ones, and time them."`
	Ops     opsCommand     `cmd:"" help:"List the ops, or describe one."`
	View    viewCommand    `cmd:"" help:"Open the playground in a browser: see a model, change it and run it."`
}

// The exit statuses.
const (
	done       = 0
	failed     = 1
	wrongUsage = 2
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	paceCollector()
	exit(execute(&console{ctx: interruptContext(), out: os.Stdout, log: os.Stderr}, os.Args[1:]))
}

// execute runs a command line, and returns the exit status.
func execute(c *console, args []string) int {
	out := &strictWriter{w: c.out}
	command, err := parseAndRun(&console{ctx: c.ctx, out: out, log: c.log, outIsTerminal: isTerminal(c.out)}, args)
	return exitStatus(c, command, cmp.Or(err, out.failure()))
}

// exitStatus also tells of the error.
func exitStatus(c *console, command string, err error) int {
	switch {
	case err == nil:
		return done
	case errors.As(err, new(usageError)):
		c.logf("pir: %v (see %s --help)\n", err, command)
		return wrongUsage
	case errors.Is(err, context.Canceled) && c.ctx.Err() != nil:
		c.logf(interrupted)
	default:
		c.logf("pir: %v\n", err)
	}
	return failed
}

// parseAndRun also returns as much of the command's name as it has understood.
func parseAndRun(c *console, args []string) (command string, err error) {
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	answered := false // by --help or --version
	parser := kong.Must(&commands{}, kong.Name("pir"), kong.Description("Inspect, rewrite and run Paddle's models."),
		kong.Vars{"version": version()}, kong.Writers(c.out, c.log),
		kong.Exit(func(int) { answered = true }), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	parsed, err := parser.Parse(args)
	if mistake, ok := errors.AsType[*kong.ParseError](err); ok {
		parsed = mistake.Context
	}
	if command = "pir"; parsed != nil && parsed.Selected() != nil {
		command += " " + parsed.Selected().Name
	}
	switch {
	case answered:
		return command, nil
	case len(args) == 0:
		parser.Stdout = c.log
		return command, cmp.Or(parsed.PrintUsage(false), usagef("a command is needed"))
	case err != nil:
		return command, usageError{err}
	}
	return command, runSelected(c, parsed)
}

// A command has those of these steps that the flags which it embeds bring along.
type (
	validator  interface{ validate() error }
	downloader interface{ download(*console) error }
	pluginUser interface{ openPlugins(context.Context) error }
	deviceUser interface {
		withDevice(c *console, run func() error) error
	}
)

func runSelected(c *console, parsed *kong.Context) error {
	selected := parsed.Selected().Target.Addr().Interface()
	if command, ok := selected.(validator); ok {
		if err := command.validate(); err != nil {
			return usageError{err}
		}
	}
	if command, ok := selected.(downloader); ok {
		if err := command.download(c); err != nil {
			return err
		}
	}
	if err := protectInputs(selected); err != nil {
		return err
	}
	if command, ok := selected.(pluginUser); ok {
		if err := command.openPlugins(c.ctx); err != nil {
			return err
		}
	}
	if command, ok := selected.(deviceUser); ok {
		return command.withDevice(c, func() error { return parsed.Run(c) })
	}
	if _, ok := selected.(pluginUser); ok { // it loads a model and does not run it, so nothing in it watches the context
		return c.untilInterrupted(func() error { return parsed.Run(c) })
	}
	return parsed.Run(c)
}
