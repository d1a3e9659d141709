//go:build js

// Command bridge is the guest inside the npm package. It sets one function, call, on the global object that the
// package gives it: call(json, buffers) returns [json, buffers], with a Uint8Array for each of a message's arrays.
package main

import (
	"encoding/json"
	"syscall/js"

	"github.com/pir/pir/internal/wire"
	"github.com/pir/pir/wasm/internal/service"
)

var moreCalls map[string]service.Call

func main() {
	s := service.New(moreCalls)
	js.Global().Set("call", js.FuncOf(func(_ js.Value, args []js.Value) any {
		request, err := receive(args[0].String(), args[1])
		if err != nil {
			return send(&wire.Reply{Error: wire.FromError(err)})
		}
		return send(s.Answer(request))
	}))
	select {}
}

func receive(header string, buffers js.Value) (*wire.Request, error) {
	request := &wire.Request{}
	if err := json.Unmarshal([]byte(header), request); err != nil {
		return nil, err
	}
	for i := range request.Arrays {
		buffer := buffers.Index(i)
		request.Arrays[i].Data = make([]byte, buffer.Length())
		js.CopyBytesToGo(request.Arrays[i].Data, buffer)
	}
	return request, nil
}

func send(reply *wire.Reply) any {
	header, err := json.Marshal(reply)
	if err != nil {
		return send(&wire.Reply{Error: wire.FromError(err)})
	}
	buffers := make([]any, len(reply.Arrays))
	for i, a := range reply.Arrays {
		buffer := js.Global().Get("Uint8Array").New(len(a.Data))
		js.CopyBytesToJS(buffer, a.Data)
		buffers[i] = buffer
	}
	return []any{string(header), buffers}
}
