package conformance

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// indexes holds the rows of each index.tsv that has been read: by folder, case and column.
type indexes map[string]map[string]map[string]string

// lookUp returns the tolerance of the case in a folder.
func (known indexes) lookUp(fsys fs.FS, dir string) (Tolerance, error) {
	file := path.Join(dir, "..", "index.tsv")
	if known[file] == nil && dir != "." {
		data, err := fs.ReadFile(fsys, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Tolerance{}, err
		}
		known[file] = parseIndex(string(data))
	}
	row := known[file][path.Base(dir)]
	if row == nil || row["rtol"] == "-" {
		return DefaultTolerance, nil
	}
	tolerance := Tolerance{Mean: row["rtol"] == "mean"}
	var err error
	if tolerance.Absolute, err = strconv.ParseFloat(row["atol"], 64); err == nil && !tolerance.Mean {
		tolerance.Relative, err = strconv.ParseFloat(row["rtol"], 64)
	}
	if err != nil {
		return Tolerance{}, fmt.Errorf("%s: the rtol and atol of %s: %w", file, path.Base(dir), err)
	}
	return tolerance, nil
}

// parseIndex splits at tabs alone: notes hold quotation marks that a CSV reader would take for quoting.
func parseIndex(text string) map[string]map[string]string {
	rows := map[string]map[string]string{}
	var columns []string
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if columns == nil {
			columns = fields
			continue
		}
		row := map[string]string{}
		for i, field := range fields[:min(len(fields), len(columns))] {
			row[columns[i]] = field
		}
		rows[fields[0]] = row
	}
	return rows
}
