package server_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"log/slog"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/core/vision"
	"github.com/pir/pir/native/server"
)

const (
	greeting  = "Hello from Paddle, in pure Go!"
	helloPath = "../../examples/sample/hello.png"
	// faxPath has three pages, and secretPath two under a password.
	faxPath    = "../../core/vision/internal/imagefile/testdata/fax.tif"
	secretPath = "../pdf/testdata/encrypted.pdf"
)

func contents(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// service is a server on a free port of the loopback interface.
type service struct {
	t       *testing.T
	address string
	token   string
	// stop begins to drain it, and stopped gives the result of Serve.
	stop    context.CancelFunc
	stopped func() error
}

func start(t *testing.T, config server.Config) *service {
	detector, err := vision.Load("../../core/vision/testdata/detector/model.pir", vision.Options{Task: vision.FindText})
	require.NoError(t, err)
	recognizer, err := vision.Load("../../examples/sample/reader", vision.Options{Task: vision.ReadText})
	require.NoError(t, err)
	ocr, err := vision.NewOCR(detector, recognizer, nil)
	require.NoError(t, err)
	config.Parser, config.Logger = document.Parser{Reader: document.Reader{OCR: ocr}}, slog.New(slog.DiscardHandler)
	handler, err := server.New(config)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- handler.Serve(ctx, listener) }()
	s := &service{t: t, address: listener.Addr().String(), stop: stop, stopped: sync.OnceValue(func() error { return <-served })}
	t.Cleanup(func() {
		stop()
		assert.NoError(t, errors.Join(s.stopped(), handler.Close()))
	})
	return s
}

// answer has the fields that the tests look at, by PaddleX's names.
type answer struct {
	status    int
	header    http.Header
	body      string
	LogID     string
	ErrorCode int
	ErrorMsg  string
	Result    struct {
		DataInfo   map[string]any
		OCRResults []struct {
			PrunedResult struct {
				Texts []string   `json:"rec_texts"`
				Boxes [][4]int   `json:"rec_boxes"`
				Words [][]string `json:"text_word"`
			}
			OCRImage, InputImage []byte
		}
		LayoutParsingResults []struct {
			PrunedResult struct {
				Blocks []map[string]any `json:"parsing_res_list"`
			}
			Markdown     struct{ Text string }
			OutputImages map[string][]byte
		}
	}
}

func (s *service) send(ctx context.Context, method, path, kind string, body io.Reader) (a answer) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, body)
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", kind)
	request.Header.Set("Authorization", s.token)
	request.Close = true
	response, err := new(http.Transport).RoundTrip(request)
	if ctx.Err() != nil || !assert.NoError(s.t, err) {
		return a
	}
	defer response.Body.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(response.Body)
	assert.NoError(s.t, err)
	a.status, a.header, a.body = response.StatusCode, response.Header, string(text)
	if path != "/metrics" || a.status != http.StatusOK {
		assert.NoError(s.t, json.Unmarshal(text, &a))
		assert.NotEmpty(s.t, a.LogID)
		assert.Equal(s.t, a.status%http.StatusOK != 0, a.ErrorCode == a.status, a.body)
	}
	return a
}

func (s *service) get(path string) answer {
	return s.send(s.t.Context(), http.MethodGet, path, "", nil)
}

func (s *service) upload(path string, file []byte) answer {
	return s.send(s.t.Context(), http.MethodPost, path, "application/x-www-form-urlencoded", bytes.NewReader(file))
}

// call sends PaddleX's JSON, with more fields after the file.
func (s *service) call(route, path, fields string) answer {
	body := fmt.Sprintf(`{"file": %q%s}`, base64.StdEncoding.EncodeToString(contents(s.t, path)), fields)
	return s.send(s.t.Context(), http.MethodPost, route, "application/json", strings.NewReader(body))
}

func (s *service) awaitMetric(line string) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return strings.Contains(s.get("/metrics").body, "\n"+line+"\n") }, time.Minute, 10*time.Millisecond, line)
}

// stall starts an upload, and sends only its first bytes.
func (s *service) stall(length int) net.Conn {
	connection, err := net.Dial("tcp", s.address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = connection.Close() })
	_, err = fmt.Fprintf(connection, "POST /ocr HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n0123456789", length)
	require.NoError(s.t, err)
	return connection
}

func statusOn(t *testing.T, connection net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	return response.StatusCode
}

func TestOCRAnswersAsPaddleXDoes(t *testing.T) {
	s := start(t, server.Config{})
	a := s.call("/ocr", helloPath, `, "fileType": 1, "logId": "mine", "useDocUnwarping": false, "textDetThresh": null, "returnWordBox": true`)
	require.Equal(t, []any{200, "mine", "Success", "image"}, []any{a.status, a.LogID, a.ErrorMsg, a.Result.DataInfo["type"]})
	page := a.Result.OCRResults[0]
	assert.Equal(t, []string{greeting}, page.PrunedResult.Texts)
	assert.Equal(t, [][]string{strings.Fields(greeting)}, page.PrunedResult.Words)
	annotated, err := jpeg.DecodeConfig(bytes.NewReader(page.OCRImage))
	require.NoError(t, err)
	assert.EqualValues(t, a.Result.DataInfo["width"], annotated.Width)
	assert.NotEqual(t, page.InputImage, page.OCRImage)

	assert.NotContains(t, s.call("/ocr", helloPath, `, "visualize": false`).body, "Image")
	assert.Contains(t, s.call("/ocr", helloPath, `, "textRecScoreThresh": 1`).body, `"rec_texts":[]`)
	assert.Equal(t, "Healthy", s.get("/health").ErrorMsg)
}

func TestEveryPageIsAnswered(t *testing.T) {
	s := start(t, server.Config{})
	fax := s.call("/ocr", faxPath, "")
	assert.Len(t, fax.Result.OCRResults, 3)
	assert.Equal(t, "tiff", fax.Result.DataInfo["type"])

	parsed := s.call("/layout-parsing", secretPath, `, "password": "owner", "useSealRecognition": false, "outputFormats": [], "prettifyMarkdown": true`)
	require.Len(t, parsed.Result.LayoutParsingResults, 2, parsed.body)
	assert.Equal(t, map[string]any{"type": "pdf", "numPages": 2., "pages": []any{map[string]any{"width": 600., "height": 400.}, map[string]any{"width": 600., "height": 400.}}}, parsed.Result.DataInfo)
	page := parsed.Result.LayoutParsingResults[1]
	assert.Contains(t, page.Markdown.Text, "Second secret")
	assert.Equal(t, "Second secret", page.PrunedResult.Blocks[0]["block_content"])
	assert.NotEmpty(t, page.OutputImages["layout_det_res"])

	ignoring := s.call("/layout-parsing", secretPath, fmt.Sprintf(`, "password": "owner", "markdownIgnoreLabels": [%q]`, page.PrunedResult.Blocks[0]["block_label"]))
	assert.Empty(t, ignoring.Result.LayoutParsingResults[1].Markdown.Text)
}

func TestEveryFormOfRequestGetsTheSameAnswerAtOnce(t *testing.T) {
	s, hello := start(t, server.Config{}), contents(t, helloPath)
	want := s.call("/ocr", helloPath, `, "visualize": false`).Result
	var form bytes.Buffer
	w := multipart.NewWriter(&form)
	part, err := w.CreateFormFile("file", "hello.png")
	require.NoError(t, err)
	_, err = part.Write(hello)
	require.NoError(t, errors.Join(err, w.WriteField("visualize", "False"), w.Close()))
	var clients sync.WaitGroup
	for kind, body := range map[string]string{
		"image/png": string(hello), "application/json": string(hello), w.FormDataContentType(): form.String(),
		"text/plain": "\ufeff{\"file\": \"data:image/png;base64,\\r\\n" + base64.StdEncoding.EncodeToString(hello) + "\\n\"}",
	} {
		for range 4 {
			clients.Go(func() {
				assert.Equal(t, want, s.send(t.Context(), http.MethodPost, "/ocr?visualize=0", kind, strings.NewReader(body)).Result, kind)
			})
		}
	}
	clients.Wait()
	s.awaitMetric(`pir_pages_total{route="/ocr"} 17`)
	s.awaitMetric("pir_buffered_bytes 0")
}

func TestMistakesAreNamed(t *testing.T) {
	s := start(t, server.Config{})
	for message, a := range map[string]answer{
		`"loc":"body.useSealRecognition"`: s.call("/layout-parsing", helloPath, `, "useSealRecognition": true`),
		`"loc":"body.layoutThreshold"`:    s.call("/layout-parsing", helloPath, `, "layoutThreshold": 0.4`),
		"without a model that unwarps":    s.call("/ocr", helloPath, `, "useDocUnwarping": true`),
		"classifier for lines":            s.call("/ocr", helloPath, `, "useTextlineOrientation": true`),
		"from 0 to 1":                     s.call("/ocr", helloPath, `, "textDetThresh": "NaN"`),
		"valid bool":                      s.call("/ocr", helloPath, `, "visualize": "maybe"`),
		"json_invalid":                    s.call("/ocr", helloPath, `,`),
		"password is missing":             s.call("/ocr", secretPath, ""),
		"fetches no URLs":                 s.upload("/ocr", fmt.Appendf(nil, `{"file": "http://%s/health"}`, s.address)),
		"not Base64":                      s.upload("/ocr", []byte(`{"file": "page.png"}`)),
		`"type":"missing"`:                s.upload("/ocr", []byte(`{}`)),
		"PNG is cut off":                  s.upload("/ocr", contents(t, helloPath)[:90]),
	} {
		assert.Equal(t, http.StatusUnprocessableEntity, a.status, message)
		assert.Contains(t, a.ErrorMsg, message)
	}
	assert.Equal(t, http.StatusNotFound, s.get("/nothing").status)
	assert.Equal(t, http.StatusMethodNotAllowed, s.get("/ocr").status)
	assert.NotContains(t, s.get("/metrics").body, `route="/health"`, "the URL was not fetched")
}

func TestToken(t *testing.T) {
	s := start(t, server.Config{Token: "open"})
	for token, want := range map[string]int{"": 401, "Bearer": 401, "Bearer ope": 401, "Basic open": 401, "Bearer open": 200, "token open": 200} {
		s.token = token
		assert.Equal(t, []int{want, want, 200}, []int{s.call("/ocr", helloPath, "").status, s.get("/metrics").status, s.get("/health").status}, token)
	}
}

func TestLimitsOnSize(t *testing.T) {
	const limit = 10000
	s := start(t, server.Config{MaxBytes: limit, MaxPages: 2})
	assert.Contains(t, s.call("/ocr", faxPath, "").body, `"errorCode":413,"errorMsg":"the file has 3 pages`)
	assert.Equal(t, http.StatusRequestEntityTooLarge, statusOn(t, s.stall(limit+1)), "before the body has come")
	ofUnknownLength := io.MultiReader(bytes.NewReader(make([]byte, 3*limit)))
	assert.Equal(t, http.StatusRequestEntityTooLarge, s.send(t.Context(), http.MethodPost, "/ocr", "", ofUnknownLength).status)
}

func TestStalledUploadsHoldNoWorker(t *testing.T) {
	s := start(t, server.Config{Workers: 1, Queue: -1})
	for range 8 {
		s.stall(100)
	}
	s.awaitMetric("pir_buffered_bytes 80")
	assert.Equal(t, http.StatusOK, s.call("/ocr", helloPath, "").status)

	impatient := start(t, server.Config{StallTimeout: time.Second})
	assert.Equal(t, http.StatusRequestTimeout, statusOn(t, impatient.stall(100)))
}

// held returns a configuration in which /layout-parsing keeps its worker until release is called.
func held(config server.Config) (_ server.Config, release func()) {
	released := make(chan struct{})
	config.LoadStructure = func(ctx context.Context) (layout, table *vision.Predictor, err error) {
		select {
		case <-released:
		case <-ctx.Done():
		}
		return nil, nil, ctx.Err()
	}
	return config, func() { close(released) }
}

func TestAFullQueueRefusesAndAClientThatLeavesFreesItsPlace(t *testing.T) {
	config, _ := held(server.Config{Workers: 1, Queue: 1})
	s, hello := start(t, config), contents(t, helloPath)
	ctx, leave := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	clients.Go(func() { s.send(ctx, http.MethodPost, "/layout-parsing", "", bytes.NewReader(hello)) })
	s.awaitMetric("pir_requests_working 1")
	clients.Go(func() { assert.Equal(t, http.StatusOK, s.upload("/ocr", hello).status) })
	s.awaitMetric("pir_requests_queued 1")
	refused := s.upload("/ocr", hello)
	assert.Equal(t, []any{http.StatusServiceUnavailable, "2"}, []any{refused.status, refused.header.Get("Retry-After")})
	leave()
	clients.Wait()
	s.awaitMetric(`pir_requests_total{code="499",route="/layout-parsing"} 1`)
}

func TestTimeout(t *testing.T) {
	config, _ := held(server.Config{Timeout: 50 * time.Millisecond})
	assert.Equal(t, http.StatusGatewayTimeout, start(t, config).call("/layout-parsing", helloPath, "").status)
}

func TestDrainingFinishesWorkAndWaitsForNoStalledUpload(t *testing.T) {
	config, release := held(server.Config{StallTimeout: time.Hour})
	s := start(t, config)
	stalled := s.stall(100)
	s.awaitMetric("pir_buffered_bytes 10")
	answered := make(chan answer)
	go func() { answered <- s.call("/layout-parsing", helloPath, "") }()
	s.awaitMetric("pir_requests_working 1")
	s.stop()
	assert.Equal(t, http.StatusRequestTimeout, statusOn(t, stalled))
	release()
	assert.Contains(t, (<-answered).body, "Hello from Paddle")
	assert.NoError(t, s.stopped())
}
