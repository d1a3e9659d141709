package plugin

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxTableEntries bounds a module's tables together. The host holds them, so the memory cap does not.
const maxTableEntries = 1 << 20

const (
	headerSize   = 8
	tableSection = 4
	hasMaximum   = 1
)

var errBadTables = errors.New("its table section is damaged")

// boundTables returns a module whose tables cannot grow past the limit. Its numbers and lengths are written as protobuf's are.
func boundTables(module []byte) ([]byte, error) {
	for at := headerSize; at < len(module); {
		content, size := protowire.ConsumeBytes(module[at+1:])
		if size < 0 {
			break // the compiler names the fault
		}
		if module[at] == tableSection {
			bounded, err := boundSection(content)
			return slices.Concat(module[:at+1], protowire.AppendBytes(nil, bounded), module[at+1+size:]), err
		}
		at += 1 + size
	}
	return module, nil
}

func boundSection(content []byte) (bounded []byte, err error) {
	next := func() uint64 {
		number, size := protowire.ConsumeVarint(content)
		if size < 0 {
			err = errBadTables
			return 0
		}
		content = content[size:]
		return number
	}
	count := next()
	bounded = binary.AppendUvarint(nil, count)
	for i := uint64(0); i < count && err == nil; i++ {
		kind, flags, least, most := next(), next(), next(), maxTableEntries/count
		if least > most {
			return nil, fmt.Errorf("a table has %d entries, past the limit of %d", least, most)
		}
		if flags == hasMaximum {
			most = min(most, next())
		}
		for _, number := range []uint64{kind, hasMaximum, least, most} {
			bounded = binary.AppendUvarint(bounded, number)
		}
	}
	return bounded, err
}
