package server_test

import (
	"context"
	"log"
	"net"
	"os"
	"os/signal"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/server"
)

func Example() {
	var ocr *vision.OCR // from vision.NewOCR
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	handler, err := server.New(server.Config{Parser: document.Parser{Reader: document.Reader{OCR: ocr}}, MaxPages: 20})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:8080")
	if err != nil {
		log.Fatal(err)
	}
	err = handler.Serve(ctx, listener) // or mount the handler in a server of your own
	log.Print(err, handler.Close())
}
