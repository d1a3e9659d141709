// Command pir inspects, rewrites and runs Paddle's models.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"
)

type commands struct {
	Version kong.VersionFlag `help:"Tell the version and the build."`

	Run     runCommand     `cmd:"" help:"Run a model on pictures or on arrays."`
	OCR     ocrCommand     `cmd:"" name:"ocr" help:"Find and read the text in pictures."`
	Info    infoCommand    `cmd:"" help:"Describe a model: its format, inputs, outputs, parameters and ops."`
	Print   printCommand   `cmd:"" help:"Print a model's text form."`
	Convert convertCommand `cmd:"" help:"Save a model as Paddle 3 JSON, as a legacy program or as text."`
	Grad    gradCommand    `cmd:"" help:"Save a model's backward program."`
	Bench   benchCommand   `cmd:"" help:"Time a model."`
	Check   checkCommand   `cmd:"" help:"Run cases against their expected values."`
	Ops     opsCommand     `cmd:"" help:"List the ops, or describe one."`
	View    viewCommand    `cmd:"" help:"Open the playground in a browser: see a model, change it and run it."`
}

// The exit statuses.
const (
	done       = 0
	failed     = 1
	wrongUsage = 2
)

// errUsage marks an error in the command line that only the command itself can see.
var errUsage = errors.New("wrong usage")

// console is what a command runs in. Results go to out; progress and notes to log.
type console struct {
	ctx      context.Context
	out, log io.Writer
}

func (c *console) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func (c *console) logf(format string, args ...any) { _, _ = fmt.Fprintf(c.log, format, args...) }

func (c *console) printJSON(report any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	os.Exit(execute(&console{ctx: ctx, out: os.Stdout, log: os.Stderr}, os.Args[1:]))
}

func execute(c *console, args []string) int {
	answered := false // by --help or --version
	parser := kong.Must(&commands{}, kong.Name("pir"), kong.Description("Inspect, rewrite and run Paddle's models."),
		kong.Vars{"version": version()}, kong.Writers(c.out, c.log),
		kong.Exit(func(int) { answered = true }), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	parsed, err := parser.Parse(args)
	switch {
	case answered:
		return done
	case err != nil:
		c.logf("pir: %v (see pir --help)\n", err)
		return wrongUsage
	}
	if err := runSelected(c, parsed); err != nil {
		c.logf("pir: %v\n", err)
		if errors.Is(err, errUsage) {
			return wrongUsage
		}
		return failed
	}
	return done
}

func runSelected(c *console, parsed *kong.Context) error {
	if command, ok := parsed.Selected().Target.Addr().Interface().(downloader); ok {
		if err := command.download(c); err != nil {
			return err
		}
	}
	if command, ok := parsed.Selected().Target.Addr().Interface().(pluginUser); ok {
		if err := command.openPlugins(c.ctx); err != nil {
			return err
		}
	}
	if command, ok := parsed.Selected().Target.Addr().Interface().(deviceUser); ok {
		return command.withDevice(c, func() error { return parsed.Run(c) })
	}
	return parsed.Run(c)
}
