package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pir/pir/core/document"
	"github.com/pir/pir/native/pdf"
)

// settings are what a request's options come to.
type settings struct {
	parser document.Parser
	pdf    pdf.Options
	// sideLimit is zero unless it is given, and limitType is "min" or "max".
	sideLimit int
	limitType string

	visualize, wordBoxes   bool
	tables, markdownImages bool
	// ignoredLabels is nil unless it is given.
	ignoredLabels []string
}

// An option applies a value that is not null. Its error is a [wrongType], or says why the value cannot be had.
type option func(s *settings, value json.RawMessage) error

// commonOptions are those of both routes. password and forceOcr are not PaddleX's.
var commonOptions = map[string]option{
	"logId": text(func(*settings, string) error { return nil }),
	"fileType": number(0, 1, func(_ *settings, kind float64) error { // the content tells
		return unless(kind == math.Trunc(kind), "Input should be 0 or 1")
	}),
	"visualize": flag(func(s *settings, on bool) { s.visualize = on }),
	"password":  text(func(s *settings, password string) error { s.pdf.Password = password; return nil }),
	"forceOcr":  flag(func(s *settings, on bool) { s.pdf.ForceOCR = on }),

	"useDocOrientationClassify": either, // a page is always read the right way up
	"useTextlineOrientation": typed("bool", parseBool, func(s *settings, on bool) error {
		return unless(!on || s.parser.Reader.OCR.TurnsLines(), "this server was started without an orientation classifier for lines")
	}),
	"useDocUnwarping": typed("bool", parseBool, func(s *settings, on bool) error {
		if !on {
			s.parser.Reader.Unwarper = nil
		}
		return unless(!on || s.parser.Reader.Unwarper != nil, "this server was started without a model that unwarps pages")
	}),

	"textDetLimitSideLen": number(1, 1<<16, func(s *settings, side float64) error {
		s.sideLimit = int(side)
		return unless(side == math.Trunc(side), "Input should be a valid integer")
	}),
	"textDetLimitType": text(func(s *settings, kind string) error {
		s.limitType = kind
		return unless(kind == "min" || kind == "max", "Input should be 'min' or 'max'")
	}),
	"textDetThresh":      amount(1, func(s *settings) *float64 { return &s.parser.Reader.Options.Threshold }),
	"textDetBoxThresh":   amount(1, func(s *settings) *float64 { return &s.parser.Reader.Options.BoxThreshold }),
	"textDetUnclipRatio": amount(100, func(s *settings) *float64 { return &s.parser.Reader.Options.UnclipRatio }),
	"textRecScoreThresh": number(0, 1, func(s *settings, score float64) error { s.parser.Reader.Options.MinScore = score; return nil }),
}

var ocrOptions = map[string]option{
	"returnWordBox": flag(func(s *settings, on bool) { s.wordBoxes = on }),
}

var layoutOptions = map[string]option{
	"returnMarkdownImages": flag(func(s *settings, on bool) { s.markdownImages = on }),
	"useTableRecognition":  flag(func(s *settings, on bool) { s.tables = on }),
	"markdownIgnoreLabels": typed("list", parseList, func(s *settings, labels []string) error { s.ignoredLabels = labels; return nil }),

	// These are on by default in PaddleX, and choose among ways that pir has only one of.
	"prettifyMarkdown":            either,
	"useTableOrientationClassify": either,
	"useOcrResultsWithTableCells": either,
	"useE2eWirelessTableRecModel": either,
}

// newSettings applies a request's options. One that the route lacks must be null or off.
func newSettings(parser document.Parser, own map[string]option, given map[string]json.RawMessage) (*settings, error) {
	s := &settings{parser: parser, limitType: "min", visualize: true, tables: true, markdownImages: true}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		apply, value := own[name], given[name]
		if apply == nil {
			apply = commonOptions[name]
		}
		if apply == nil {
			apply = lacking
		}
		if string(value) == "null" {
			continue
		}
		if err := apply(s, value); err != nil {
			kind, _ := errors.AsType[wrongType](err)
			return nil, invalid(name, cmp.Or(kind.code(), "value_error"), "%v", err)
		}
	}
	options := &s.parser.Reader.Options
	if s.limitType == "max" {
		options.MaxSide = cmp.Or(s.sideLimit, options.MaxSide)
	} else {
		options.MinSide = cmp.Or(s.sideLimit, options.MinSide)
	}
	if err := s.parser.Reader.OCR.Check(*options); err != nil {
		return nil, invalid("", "value_error", "%v", err)
	}
	return s, nil
}

func lacking(_ *settings, value json.RawMessage) error {
	on, isBool := parseBool(value)
	list, isList := parseList(value)
	return unless(isBool && !on || isList && len(list) == 0, "this server lacks the option: leave it out, or send null or false")
}

func unless(ok bool, message string) error {
	if ok {
		return nil
	}
	return errors.New(message)
}

// wrongType names the type that a value should have had, as pydantic does.
type wrongType string

func (t wrongType) Error() string { return "Input should be a valid " + string(t) }

func (t wrongType) code() string {
	if t == "" {
		return ""
	}
	return string(t) + "_type"
}

func typed[T any](name wrongType, parse func(json.RawMessage) (T, bool), apply func(*settings, T) error) option {
	return func(s *settings, raw json.RawMessage) error {
		value, ok := parse(raw)
		if !ok {
			return name
		}
		return apply(s, value)
	}
}

func flag(set func(*settings, bool)) option {
	return typed("bool", parseBool, func(s *settings, on bool) error { set(s, on); return nil })
}

// either accepts on and off alike.
var either = flag(func(*settings, bool) {})

func text(apply func(*settings, string) error) option { return typed("string", parse[string], apply) }

func number(least, most float64, apply func(*settings, float64) error) option {
	return typed("float", parseNumber, func(s *settings, x float64) error {
		if x >= least && x <= most {
			return apply(s, x)
		}
		return fmt.Errorf("Input should be from %v to %v", least, most) //nolint:staticcheck // pydantic's messages start with a capital
	})
}

// amount sets one of [vision.OCROptions], in which zero would mean the default.
func amount(most float64, field func(*settings) *float64) option {
	const nearlyZero = 1e-9
	return number(0, most, func(s *settings, x float64) error { *field(s) = max(x, nearlyZero); return nil })
}

func parse[T any](raw json.RawMessage) (value T, ok bool) {
	err := json.Unmarshal(raw, &value)
	return value, err == nil
}

// parseBool and parseNumber take a value in quotes too, as pydantic does. A query has no other kind.
func parseBool(raw json.RawMessage) (on, ok bool) {
	word := strings.ToLower(strings.Trim(string(raw), `"`))
	on = slices.Contains([]string{"true", "1", "on", "yes"}, word)
	return on, on || slices.Contains([]string{"false", "0", "off", "no"}, word)
}

func parseNumber(raw json.RawMessage) (float64, bool) {
	x, err := strconv.ParseFloat(strings.Trim(string(raw), `"`), 64)
	return x, err == nil
}

func parseList(raw json.RawMessage) ([]string, bool) {
	if joined, ok := parse[string](raw); ok {
		return append([]string{}, strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })...), true
	}
	return parse[[]string](raw)
}
