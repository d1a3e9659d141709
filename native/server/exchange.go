package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	// chunkBytes is the most that is read or written within one deadline.
	chunkBytes = 64 << 10
	// parting is the longest pause that a client gets once the server is draining, or has refused its request.
	parting = 2 * time.Second
	// retrySeconds is the Retry-After of a 503.
	retrySeconds = 2
)

// exchange is one request and its answer. It holds the client to the limits on size and pace.
type exchange struct {
	*Handler
	w      http.ResponseWriter
	r      *http.Request
	logID  string
	status int
	// held is its share of the handler's buffers, and received says that the body has been read to its end.
	held     int64
	received bool

	// control's errors are disregarded: a writer without deadlines, such as a test's, cannot stall.
	control *http.ResponseController
	// pace orders the changes of the read deadline.
	pace sync.Mutex
}

// envelope is the form of every answer.
type envelope struct {
	LogID     string `json:"logId"`
	Result    any    `json:"result,omitempty"`
	ErrorCode int    `json:"errorCode"`
	ErrorMsg  string `json:"errorMsg"`
}

func (h *Handler) newExchange(w http.ResponseWriter, r *http.Request) *exchange {
	return &exchange{Handler: h, w: w, r: r, control: http.NewResponseController(w), logID: uuid.NewString(), received: r.ContentLength == 0}
}

// deadline returns when the client's next pause has lasted too long.
func (x *exchange) deadline(last time.Time) time.Time {
	pause := x.config.StallTimeout
	if x.draining.Err() != nil {
		pause = min(pause, parting)
	}
	if next := time.Now().Add(pause); next.Before(last) {
		return next
	}
	return last
}

// transferEnd bounds a whole upload or download, which a trickle could otherwise drag out.
func (x *exchange) transferEnd() time.Time { return time.Now().Add(10 * x.config.StallTimeout) }

// receive reads the body. It takes neither a worker nor a place in the queue, and memory only as bytes arrive.
func (x *exchange) receive() ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the request has more than the limit of %d bytes", x.config.MaxBytes)
	if x.r.ContentLength > x.config.MaxBytes {
		return nil, tooLarge
	}
	last, receiving := x.transferEnd(), true
	renew := func() {
		x.pace.Lock()
		defer x.pace.Unlock()
		if receiving {
			_ = x.control.SetReadDeadline(x.deadline(last))
		}
	}
	defer context.AfterFunc(x.draining, renew)()
	defer func() {
		x.pace.Lock()
		defer x.pace.Unlock()
		if receiving = false; x.received { // a deadline that passed later would cancel the request
			_ = x.control.SetReadDeadline(time.Time{})
		}
	}()
	var body []byte
	for {
		renew()
		body = slices.Grow(body, bytes.MinRead)
		n, err := x.r.Body.Read(body[len(body):cap(body)])
		body, x.held, x.received = body[:len(body)+n], x.held+int64(n), errors.Is(err, io.EOF)
		switch fits := x.buffers.take(int64(n)); {
		case x.held > x.config.MaxBytes:
			return nil, tooLarge
		case !fits:
			return nil, errBusy
		case x.received:
			return body, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, refuse(http.StatusRequestTimeout, "the upload has stalled")
		case err != nil:
			return nil, refuse(http.StatusBadRequest, "the upload broke off: %v", err)
		}
	}
}

func (x *exchange) fail(err error) {
	refused, ok := errors.AsType[refusal](err)
	switch {
	case ok:
	case x.r.Context().Err() != nil:
		refused = refusal{statusClientLeft, "the client has left"}
	default:
		x.config.Logger.Error("a request failed", "logId", x.logID, "error", err)
		refused = refusal{http.StatusInternalServerError, "Internal server error"}
	}
	if refused.status == http.StatusServiceUnavailable {
		x.w.Header().Set("Retry-After", strconv.Itoa(retrySeconds))
	}
	x.reply(refused.status, envelope{ErrorCode: refused.status, ErrorMsg: refused.message})
}

func (x *exchange) reply(status int, answer envelope) {
	answer.LogID = x.logID
	body, err := json.Marshal(answer)
	if err != nil {
		x.fail(err)
		return
	}
	x.status, x.held = status, x.held+int64(len(body))
	x.buffers.take(int64(len(body))) // whether it fits or not: the work is done
	header := x.w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	if !x.received {
		header.Set("Connection", "close")
		_ = x.control.EnableFullDuplex() // or net/http would wait for the body first
	}
	x.w.WriteHeader(status)
	last := x.transferEnd()
	for chunk := range slices.Chunk(body, chunkBytes) {
		_ = x.control.SetWriteDeadline(x.deadline(last))
		if _, err := x.w.Write(chunk); err != nil {
			return
		}
	}
	_ = x.control.Flush()
	_ = x.control.SetWriteDeadline(time.Time{}) // which would outlast the request on its connection
}

// finish gives the buffers back, and discards for a while what is left of a refused upload. Most clients read no answer
// until they have sent everything, and would see only a broken connection.
func (x *exchange) finish() {
	x.buffers.take(-x.held)
	if x.received || x.status == http.StatusRequestTimeout {
		return
	}
	for last := time.Now().Add(x.config.StallTimeout); time.Now().Before(last); {
		_ = x.control.SetReadDeadline(time.Now().Add(min(parting, x.config.StallTimeout)))
		if _, err := io.CopyN(io.Discard, x.r.Body, chunkBytes); err != nil {
			return
		}
	}
}
