package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
)

// statusClientLeft counts, as in nginx, a request whose client did not wait for the answer.
const statusClientLeft = 499

// refusal is an error that the client is told of.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// invalid refuses a field as PaddleX does: with a list of pydantic's errors, in JSON, as the message. An empty field is the whole body.
func invalid(field, kind, format string, args ...any) error {
	location := "body"
	if field != "" {
		location += "." + field
	}
	message, _ := json.Marshal([]map[string]string{{"type": kind, "loc": location, "msg": fmt.Sprintf(format, args...)}}) // which strings cannot fail
	return refusal{http.StatusUnprocessableEntity, string(message)}
}

// recoverInto keeps a fault in one request from going unanswered.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
