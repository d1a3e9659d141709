package pdf_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/native/pdf"
)

// This makes a PDF or an image searchable.
func Example() {
	var (
		reader document.Reader // with a vision.OCR
		data   []byte
		out    io.Writer
	)
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}

	engine := pdf.NewEngine(pdf.Config{})
	file, err := engine.Open(ctx, bytes.NewReader(data), int64(len(data)), pdf.Options{})
	check(err)
	writer := engine.NewWriter()
	for number := 1; number <= file.Len(); number++ {
		page, err := reader.Read(ctx, file.Page(ctx, number))
		check(err)
		check(writer.Add(page))
	}
	check(writer.Save(ctx, out))
	check(errors.Join(writer.Close(), file.Close(), engine.Close()))
}
