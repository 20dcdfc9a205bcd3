package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/goccy/go-json"

	"gpudyno/internal/event"
)

// envelope is a line of a recording: one of its fields is set, or none for a kind from a later version.
type envelope struct {
	Row       *event.Row         `json:"row"`
	Batch     *event.Batch       `json:"batch"`
	Header    *event.Header      `json:"header"`
	Device    *event.Device      `json:"device"`
	Source    *event.Source      `json:"source"`
	Case      *event.Case        `json:"case"`
	Begin     *event.Begin       `json:"begin"`
	Result    *event.Result      `json:"result"`
	Detail    *event.Detail      `json:"detail"`
	Processes *event.ProcessList `json:"processes"`
	Note      *event.Note        `json:"note"`
	Sweep     *event.Sweep       `json:"sweep"`
	End       *event.End         `json:"end"`

	Command  *event.Command  `json:"command"`
	Exit     *event.Exit     `json:"exit"`
	Output   *event.Output   `json:"output"`
	Tracing  *event.Tracing  `json:"tracing"`
	Activity *event.Activity `json:"activity"`
	Queued   *event.Queued   `json:"queued"`
	Capacity *event.Capacity `json:"capacity"`
	Stream   *event.Stream   `json:"stream"`
	Tallies  *event.Tallies  `json:"tallies"`
	Spreads  *event.Spreads  `json:"spreads"`
	Busy     *event.Busy     `json:"busy"`
	Launches *event.Launches `json:"launches"`
	Stretch  *event.Stretch  `json:"stretch"`
}

// Decode reads one line. A blank line and a kind that this version does not know give no event.
func Decode(line []byte) (event.Event, error) {
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return nil, nil
	}
	// The decoder takes a NUL for the end of its input, and a crash can leave runs of them.
	if line[0] != '{' || bytes.IndexByte(line, 0) >= 0 {
		return nil, errors.New("not a JSON object")
	}
	var e envelope
	if err := json.Unmarshal(line, &e); err != nil {
		return nil, err
	}
	if e.Row != nil { // nearly every line
		return e.Row, nil
	}
	fields := reflect.ValueOf(&e).Elem()
	for i := range fields.NumField() {
		if field := fields.Field(i); !field.IsNil() {
			return field.Interface().(event.Event), nil
		}
	}
	return nil, nil
}

// Opening is how every recording begins.
const Opening = `{"header":`

// DecodeHeader reads a recording's first line.
func DecodeHeader(line []byte) (*event.Header, error) {
	// The version is read alone, since a later format may change everything else.
	var version struct {
		Header struct {
			Format int `json:"format"`
		} `json:"header"`
	}
	if json.Unmarshal(line, &version) == nil && version.Header.Format > Format {
		return nil, fmt.Errorf("the recording has format %d and this gpudyno reads up to %d: upgrade gpudyno",
			version.Header.Format, Format)
	}
	e, err := Decode(line)
	header, isHeader := e.(*event.Header)
	if !isHeader || header.Format < 1 {
		return nil, fmt.Errorf("the first line, the recording's header, is cut short or damaged (%.120w)",
			cmp.Or(err, errors.New("it names no format")))
	}
	return header, nil
}
