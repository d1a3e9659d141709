package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/server"
)

type serveCommand struct {
	Host  string `default:"127.0.0.1" placeholder:"HOST" help:"The address to listen at, or 0.0.0.0 for all (default: ${default})."`
	Port  uint16 `default:"8080" placeholder:"N" help:"The port, or 0 for any free one (default: ${default})."`
	Token string `placeholder:"TEXT" env:"PIR_TOKEN" help:"A secret that clients must send, as \"Authorization: Bearer TEXT\"."`

	MaxUpload count         `group:"Limits:" placeholder:"MB" help:"The largest request (default: 64)."`
	MaxPages  count         `group:"Limits:" placeholder:"N" help:"The most pages in a file (default: 100)."`
	Timeout   time.Duration `group:"Limits:" placeholder:"TIME" default:"5m" help:"The longest that a request may wait and be worked on (default: ${default})."`
	Workers   count         `group:"Limits:" placeholder:"N" help:"The most requests that are worked on at once (default: a quarter of the processors, from 2 to 8)."`
	Queue     uint16        `group:"Limits:" placeholder:"N" default:"64" help:"The most that wait for a worker (default: ${default})."`
	parseFlags
}

func (s *serveCommand) validate() error {
	switch {
	case s.Timeout <= 0:
		return fmt.Errorf("--timeout is %v, want more than 0", s.Timeout)
	case s.Host == "": // as from a variable that is not set
		return errors.New("--host is empty, want an address such as 127.0.0.1, or 0.0.0.0 for all")
	}
	return s.parseFlags.validate()
}

func (s *serveCommand) Run(c *console) error {
	config, err := s.config(c)
	if err != nil {
		return err
	}
	handler, err := server.New(config)
	if err != nil {
		return err
	}
	defer handler.Close() //nolint:errcheck // the process ends
	listener, err := net.Listen("tcp", net.JoinHostPort(strings.Trim(s.Host, "[]"), strconv.Itoa(int(s.Port))))
	if err != nil {
		return err
	}
	extendGracePeriod(s.Timeout + time.Minute)
	c.printf("http://%s\n", listener.Addr())
	if s.Token == "" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		c.logf("pir: anyone who can reach this address can use the server: set PIR_TOKEN to ask for a token\n")
	}
	return handler.Serve(c.ctx, listener)
}

func (s *serveCommand) config(c *console) (config server.Config, err error) {
	config = server.Config{
		Token: s.Token, MaxBytes: s.MaxUpload.megabytes(), MaxPages: int(s.MaxPages), Timeout: s.Timeout, Workers: int(s.Workers), Queue: int(s.Queue),
		Logger: slog.New(slog.NewTextHandler(c.log, nil)),
	}
	if s.Queue == 0 {
		config.Queue = -1
	}
	if !strings.HasPrefix(s.Layout, "hf:") && !strings.HasPrefix(s.Table, "hf:") {
		config.Parser, err = s.parser(c, s)
		return config, err
	}
	// Whoever wants only /ocr should not have to download the others.
	config.LoadStructure = func(ctx context.Context) (layout, table *vision.Predictor, err error) {
		return s.structure(&console{ctx: ctx, out: c.out, log: c.log})
	}
	config.Parser.Reader, err = s.reader(c, s)
	return config, err
}
