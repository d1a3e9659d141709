// Command ocr is an HTTP service that reads the text in pictures. All requests share one pipeline.
//
//	go run ./examples/ocr -det PP-OCRv5_mobile_det -rec PP-OCRv5_mobile_rec
//	curl --data-binary @page.jpg localhost:8080
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/hub"
)

const (
	maxUpload = 32 << 20
	// maxAtOnce bounds the memory: further requests wait their turn.
	maxAtOnce = 4
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve")
	det := flag.String("det", "hf:PaddlePaddle/PP-OCRv5_mobile_det", "the model that finds text")
	rec := flag.String("rec", "hf:PaddlePaddle/PP-OCRv5_mobile_rec", "the model that reads it")
	flag.Parse()

	ocr, err := vision.NewOCR(load(*det, vision.FindText), load(*rec, vision.ReadText), nil)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /", reader(ocr))
	server := &http.Server{Addr: *address, ReadTimeout: time.Minute}
	log.Printf("POST a picture to http://%s", *address)
	log.Fatal(server.ListenAndServe())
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

// reader answers a picture with its lines, as JSON. A client that hangs up stops the work.
func reader(ocr *vision.OCR) http.HandlerFunc {
	turns := make(chan struct{}, maxAtOnce)
	return func(w http.ResponseWriter, r *http.Request) {
		turns <- struct{}{}
		defer func() { <-turns }()

		picture, err := vision.Decode(http.MaxBytesReader(w, r.Body, maxUpload))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		lines, err := ocr.Read(r.Context(), picture, vision.OCROptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(lines); err != nil {
			log.Print(err)
		}
	}
}
