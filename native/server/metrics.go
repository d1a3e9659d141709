package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics have a registry of their own, so that a program can have several handlers.
type metrics struct {
	handler         http.Handler
	requests, pages *prometheus.CounterVec
	seconds         *prometheus.HistogramVec
}

func newMetrics(workers *workers, buffers *budget) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, value func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("pir_requests_working", "Requests that are being worked on.", workers.busy)
	gauge("pir_requests_queued", "Requests that wait for a worker.", workers.waiting)
	gauge("pir_buffered_bytes", "Bytes of requests and answers in memory.", func() int { return int(buffers.used.Load()) })
	return &metrics{
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "pir_requests_total", Help: "Requests that have been answered."}, []string{"route", "code"}),
		pages:    add.NewCounterVec(prometheus.CounterOpts{Name: "pir_pages_total", Help: "Pages that have been read."}, []string{"route"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "pir_request_duration_seconds", Help: "Time from a request's header to the end of its answer.", Buckets: prometheus.ExponentialBuckets(0.05, 2, 14),
		}, []string{"route"}),
	}
}

func (m *metrics) answered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.seconds.WithLabelValues(route).Observe(took.Seconds())
}
