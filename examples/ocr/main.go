// Command ocr is an HTTP service that reads the text in images and PDFs. It mounts package server's handler beside routes of its own.
//
//	go run ./examples/ocr -det PP-OCRv6_small_det -rec PP-OCRv6_small_rec
//	curl --data-binary @page.jpg 'localhost:8080/ocr?visualize=false'
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/hub"
	"github.com/pir/pir/native/server"
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve")
	det := flag.String("det", "hf:PaddlePaddle/PP-OCRv6_small_det", "the text detector")
	rec := flag.String("rec", "hf:PaddlePaddle/PP-OCRv6_small_rec", "the text recognizer")
	flag.Parse()

	handler, err := newHandler(*det, *rec)
	if err != nil {
		log.Fatal(err)
	}
	// The handler times uploads and answers itself, so only the header needs a limit here.
	service := &http.Server{Addr: *address, Handler: routes(handler), ReadHeaderTimeout: 30 * time.Second}
	log.Printf("POST an image or a PDF to http://%s/ocr", *address)
	log.Fatal(service.ListenAndServe())
}

func newHandler(det, rec string) (*server.Handler, error) {
	ocr, err := vision.NewOCR(load(det, vision.FindText), load(rec, vision.ReadText), nil)
	if err != nil {
		return nil, err
	}
	return server.New(server.Config{Parser: document.Parser{Reader: document.Reader{OCR: ocr}}})
}

func load(model string, task vision.Task) *vision.Predictor {
	path, err := hub.Fetch(context.Background(), model, hub.Options{})
	if err != nil {
		log.Fatal(err)
	}
	predictor, err := vision.Load(path, vision.Options{Task: task})
	if err != nil {
		log.Fatal(err)
	}
	return predictor
}

// routes adds a short form: a file that is posted to / is read with no annotated images.
func routes(handler http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawQuery = "/ocr", "visualize=false"
		handler.ServeHTTP(w, r)
	})
	return mux
}
