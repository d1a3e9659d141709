//go:build !js

package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// Message is a [*Request] or a [*Reply].
type Message interface{ arrays() []Array }

func (r *Request) arrays() []Array { return r.Arrays }

func (r *Reply) arrays() []Array { return r.Arrays }

// Write sends the JSON of a message and then the data of its arrays, each after its length.
func Write(w io.Writer, m Message) error {
	header, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if err := writeBlock(w, header); err != nil {
		return err
	}
	for _, a := range m.arrays() {
		if err := writeBlock(w, a.Data); err != nil {
			return err
		}
	}
	return nil
}

func writeBlock(w io.Writer, data []byte) error {
	if err := binary.Write(w, binary.LittleEndian, uint64(len(data))); err != nil || len(data) == 0 {
		return err
	}
	_, err := w.Write(data)
	return err
}

// Read receives a message of at most limit bytes.
func Read(r io.Reader, m Message, limit int64) error {
	limited := &io.LimitedReader{R: r, N: limit}
	header, err := readBlock(limited)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(header, m); err != nil {
		return err
	}
	arrays := m.arrays()
	for i := range arrays {
		if arrays[i].Data, err = readBlock(limited); err != nil {
			return err
		}
	}
	return nil
}

func readBlock(r *io.LimitedReader) ([]byte, error) {
	var size uint64
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	if size > uint64(r.N) {
		return nil, fmt.Errorf("a message announces %d bytes, but may have only %d more", size, r.N)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(r, data)
	return data, err
}
