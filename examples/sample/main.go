// Command sample reads a line of text with a model that is built into it.
//
//	go run ./examples/sample examples/sample/hello.png
package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/pir/pir/core"
	"github.com/pir/pir/core/vision"
)

//go:embed reader/inference.*
var files embed.FS

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: sample PICTURE")
	}
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	text, err := read(context.Background(), file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
}

func read(ctx context.Context, file io.Reader) (string, error) {
	model, err := core.LoadFS(files, "reader")
	if err != nil {
		return "", err
	}
	session, err := core.NewSession(model, core.Options{})
	if err != nil {
		return "", err
	}
	reader, err := vision.New(session, files, "reader", vision.Options{})
	if err != nil {
		return "", err
	}
	img, err := vision.Decode(file)
	if err != nil {
		return "", err
	}
	result, err := reader.Predict(ctx, img)
	if err != nil {
		return "", err
	}
	return result.Lines[0].Text, nil
}
