package server

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
)

// request is a file and the options that came with it, in any of the three forms.
type request struct {
	file    []byte
	options map[string]json.RawMessage
}

// parseRequest reads PaddleX's JSON, a multipart form, or a body that is the file itself. Options may be in the URL's query too.
// It returns what it has understood with an error as well, for the logId.
func parseRequest(r *http.Request, body []byte) (*request, error) {
	q := &request{options: map[string]json.RawMessage{}}
	for name, values := range r.URL.Query() {
		q.setText(name, values[len(values)-1])
	}
	kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // clients that upload a file often state none, or a wrong one
	text := bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case kind == "multipart/form-data":
		return q, q.readForm(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
	case bytes.HasPrefix(text, []byte("{")) || kind == "application/json" && !isDocument(body):
		return q, q.readJSON(text)
	case len(body) == 0:
		return q, invalid("", "missing", "Field required")
	}
	q.file = body
	return q, nil
}

// setText takes an option from a query or a form, where every value is a string.
func (q *request) setText(name, text string) {
	q.options[name], _ = json.Marshal(text) // which a string cannot fail
}

func (q *request) readJSON(body []byte) error {
	if err := json.Unmarshal(body, &q.options); err != nil {
		if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
			return invalid("", "model_attributes_type", "Input should be a valid dictionary")
		}
		return invalid("", "json_invalid", "JSON decode error: %v", err)
	}
	raw, given := q.options["file"]
	if !given {
		return invalid("file", "missing", "Field required")
	}
	delete(q.options, "file")
	var encoded *string
	if json.Unmarshal(raw, &encoded) != nil || encoded == nil {
		return invalid("file", "string_type", "Input should be a valid string")
	}
	return q.decodeFile(*encoded)
}

func (q *request) decodeFile(encoded string) (err error) {
	const longestScheme = 16
	if strings.Contains(encoded[:min(len(encoded), longestScheme)], "://") {
		return invalid("file", "value_error", "this server fetches no URLs: send the file's content, in Base64")
	}
	if header, content, found := strings.Cut(encoded, ";base64,"); found && strings.HasPrefix(header, "data:") {
		encoded = content
	}
	if q.file, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n ")); err != nil {
		return invalid("file", "value_error", "Invalid input file: it is not Base64")
	}
	return nil
}

func (q *request) readForm(form *multipart.Reader) error {
	const mostParts = 100
	for range mostParts {
		part, err := form.NextPart()
		if err == io.EOF && q.file == nil { //nolint:errorlint // a form that breaks off gives a wrapped one
			return invalid("file", "missing", "Field required")
		}
		if err == io.EOF { //nolint:errorlint // likewise
			return nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		switch {
		case err != nil:
			return invalid("", "value_error", "the form is malformed: %v", err)
		case part.FormName() != "file" && part.FileName() == "":
			q.setText(part.FormName(), string(content))
		case q.file != nil:
			return invalid("file", "value_error", "the form has several files: send one in each request")
		default:
			q.file = content
		}
	}
	return invalid("", "value_error", "the form has more than %d fields", mostParts)
}
