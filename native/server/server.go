// Package server answers the HTTP API of PaddleX's OCR and PP-StructureV3 pipelines: POST /ocr, POST /layout-parsing
// and GET /health, with Prometheus metrics at GET /metrics.
//
//	handler, err := server.New(server.Config{Parser: document.Parser{Reader: document.Reader{OCR: ocr}}})
//	defer handler.Close()
//	err = handler.Serve(ctx, listener)
//
// It never fetches a URL or opens a path that a request names.
package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/internal/ctxlock"
	"github.com/pir/pir/native/pdf"
)

// Config holds a server's models and limits. A limit that is zero takes the default in brackets.
type Config struct {
	// Parser has the models, which all requests share. Its Reader must have an OCR, and its Options are the requests' defaults.
	Parser document.Parser
	// LoadStructure, if it is set, gives the parser its Layout and Table when /layout-parsing first needs them.
	// If it fails, the next request calls it again.
	LoadStructure func(context.Context) (layout, table *vision.Predictor, err error)
	// Token, if it is set, must come with every request but /health, as "Authorization: Bearer TOKEN".
	Token string
	// MaxBytes (64 MB) is the largest body of a request, and MaxPages (100) the most pages in its file. More is answered with 413.
	MaxBytes int64
	MaxPages int
	// Timeout (5 minutes) is the longest that a request may wait and be worked on. After that it is answered with 504.
	Timeout time.Duration
	// StallTimeout (30 seconds) is the longest that a client may pause while it sends its request or takes its answer.
	StallTimeout time.Duration
	// Workers (a quarter of the processors, from 2 to 8) is the most requests that are worked on at once.
	Workers int
	// Queue (64) is the most that wait for a worker, or none if it is negative. Any more are answered with 503.
	Queue int
	// Logger (slog's default) is told of failures that are the server's own.
	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	c.MaxBytes, c.MaxPages = cmp.Or(c.MaxBytes, 64e6), cmp.Or(c.MaxPages, 100)
	c.Timeout, c.StallTimeout = cmp.Or(c.Timeout, 5*time.Minute), cmp.Or(c.StallTimeout, 30*time.Second)
	c.Workers, c.Queue = cmp.Or(c.Workers, min(max(runtime.GOMAXPROCS(0)/4, 2), 8)), max(cmp.Or(c.Queue, 64), 0)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

// Handler is an [http.Handler]. It keeps its own time limits, so a server needs no read or write timeout for it.
type Handler struct {
	config    Config
	engine    *pdf.Engine
	workers   *workers
	buffers   *budget
	metrics   *metrics
	structure structure
	// draining ends when Serve has begun to shut down.
	draining   context.Context
	startDrain context.CancelFunc
}

// bufferedRequests is how many bodies of the largest size the server holds at once, besides one for each worker.
const bufferedRequests = 8

// New returns a handler, which must be closed.
func New(config Config) (*Handler, error) {
	if config.Parser.Reader.OCR == nil {
		return nil, errors.New("the parser's reader has no OCR")
	}
	if config.MaxBytes < 0 || config.MaxPages < 0 || config.Timeout < 0 || config.StallTimeout < 0 || config.Workers < 0 {
		return nil, errors.New("a limit is negative")
	}
	if err := cmp.Or(config.Parser.Check(), config.Parser.Reader.OCR.Check(config.Parser.Reader.Options)); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	h := &Handler{
		config:    config,
		engine:    pdf.NewEngine(pdf.Config{MemoryLimit: 1 << 30}),
		workers:   newWorkers(config.Workers, config.Queue),
		structure: structure{lock: ctxlock.New(), load: config.LoadStructure, layout: config.Parser.Layout, table: config.Parser.Table},
		buffers:   &budget{limit: config.MaxBytes * int64(config.Workers+bufferedRequests)},
	}
	h.metrics = newMetrics(h.workers, h.buffers)
	h.draining, h.startDrain = context.WithCancel(context.Background())
	return h, nil
}

// Close frees what the handler holds besides its models. Call it when no request is in progress.
func (h *Handler) Close() error {
	h.startDrain()
	return h.engine.Close()
}

// Serve answers on the listener until ctx is done. Then it takes no more requests, finishes those that it has, and returns nil.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	const idleTimeout = 2 * time.Minute
	server := &http.Server{
		Handler: h, ReadHeaderTimeout: h.config.StallTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(h.config.Logger.Handler(), slog.LevelError),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	h.startDrain()
	return server.Shutdown(context.WithoutCancel(ctx)) // every request has its limits
}

// A route answers one path.
type route struct {
	method string
	// public routes need no token.
	public bool
	serve  func(*Handler, *exchange) error
}

var routes = map[string]route{
	"/ocr":            {method: http.MethodPost, serve: ocrPipeline.serve},
	"/layout-parsing": {method: http.MethodPost, serve: layoutPipeline.serve},
	"/health":         {method: http.MethodGet, public: true, serve: (*Handler).serveHealth},
	"/metrics":        {method: http.MethodGet, serve: (*Handler).serveMetrics},
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x, start := h.newExchange(w, r), time.Now()
	defer x.finish()
	if err := h.dispatch(x); err != nil {
		x.fail(err)
	}
	path := r.URL.Path
	if _, known := routes[path]; !known {
		path = "other" // so that clients cannot add to the metrics' labels
	}
	h.metrics.answered(path, x.status, time.Since(start))
}

func (h *Handler) dispatch(x *exchange) (err error) {
	defer recoverInto(&err)
	route, known := routes[x.r.URL.Path]
	switch method := x.r.Method; {
	case !known:
		return refuse(http.StatusNotFound, "Not Found")
	case method != route.method && (method != http.MethodHead || route.method != http.MethodGet):
		x.w.Header().Set("Allow", route.method)
		return refuse(http.StatusMethodNotAllowed, "Method Not Allowed")
	case !route.public && !h.authorizes(x.r):
		x.w.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, "the token is missing or wrong: send it as \"Authorization: Bearer TOKEN\"")
	}
	return route.serve(h, x)
}

// authorizes also takes the scheme "token", which the clients of Baidu's hosted pipelines send.
func (h *Handler) authorizes(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(h.config.Token))
	known := strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "token")
	return h.config.Token == "" || known && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (h *Handler) serveHealth(x *exchange) error {
	x.reply(http.StatusOK, envelope{ErrorMsg: "Healthy"})
	return nil
}

func (h *Handler) serveMetrics(x *exchange) error {
	x.status = http.StatusOK
	h.metrics.handler.ServeHTTP(x.w, x.r)
	return nil
}
