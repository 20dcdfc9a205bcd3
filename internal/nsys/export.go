package nsys

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"gpudyno/internal/event"
	"gpudyno/internal/trace/digest"
)

const (
	// maxRemembered bounds each of the lists that spare looking something up again.
	maxRemembered = 1 << 14
	maxDevices    = 256
	longestTrace  = 366 * 24 * time.Hour
	// spansInFlush bounds how many single launches wait in memory.
	spansInFlush = 1 << 15
)

var errNoWork = errors.New("the export has no CUDA work and no NVTX range: profile with nsys profile --trace cuda,nvtx")

// export is one that is being read.
type export struct {
	db      *sql.DB
	emit    event.Sink
	columns map[string]map[string]bool // by table
	names   map[int64]string
	devices map[int64]string
	gpus    map[[2]int64]int64 // by process and CUDA's number there, if the export tells
	threads map[int64]event.Stream
}

// row is a span as the query gives it.
type row struct {
	table, direction, stream                int
	start, end, nameID, amount, who, device int64
	text                                    string
	shape                                   event.Shape
}

func (r *row) scan(rows *sql.Rows) error {
	s, dynamicBytes := &r.shape, 0
	err := rows.Scan(&r.table, &r.start, &r.end, &r.nameID, &r.text, &r.direction, &r.amount, &r.who, &r.device, &r.stream,
		&s.Grid[0], &s.Grid[1], &s.Grid[2], &s.Block[0], &s.Block[1], &s.Block[2], &s.Registers, &s.SharedBytes, &dynamicBytes)
	s.SharedBytes += dynamicBytes
	return err
}

func (x *export) read() error {
	tables := spanTables()
	query := x.spansQuery(tables)
	if query == "" {
		return errNoWork
	}
	d := digest.Imported(x.emit)
	var count int
	var origin int64
	var latest, nextFlush time.Duration
	err := x.each(query, func(rows *sql.Rows) error {
		var r row
		if err := r.scan(rows); err != nil {
			return err
		}
		if count++; count == 1 { // a session may idle for minutes first
			origin = r.start
			if err := x.begin(origin); err != nil {
				return err
			}
		}
		span, err := x.spanOf(r, tables[r.table], origin)
		if err != nil {
			return err
		}
		if span.Start >= nextFlush || count%spansInFlush == 0 {
			d.Flush(span.Start)
			nextFlush = span.Start + max(event.BusyStep, span.Start/100)
		}
		if d.Add(span); span.Class == event.Range && span.End-span.Start >= digest.LongRange {
			d.Stretch(span)
		}
		latest = max(latest, span.End)
		return nil
	})
	switch {
	case err != nil:
		return err
	case count == 0:
		return errNoWork
	}
	d.Close(latest)
	x.emit(&event.End{At: latest, Outcome: event.Done})
	return nil
}

func (x *export) spanOf(r row, from table, origin int64) (span digest.Span, err error) {
	span = digest.Span{Class: from.class, Name: from.fixed, Shape: r.shape, Amount: r.amount,
		Start: time.Duration(r.start - origin), End: time.Duration(r.end - origin)}
	if span.Start < 0 || span.End < span.Start || span.End > longestTrace {
		return span, fmt.Errorf("%s has a time more than a year from the first", from.name)
	}
	process := processOf(r.who)
	switch from.class {
	case event.Kernel, event.Copy:
		span.Stream = digest.StreamOf(x.deviceOf(x.gpuOf(process, r.device)), process, r.stream)
	case event.Range:
		if _, isKnown := x.threads[r.who]; !isKnown && len(x.threads) < maxRemembered {
			x.threads[r.who] = digest.ThreadOf(process, len(x.threads)+1)
		}
		span.Stream = x.threads[r.who]
	}
	switch {
	case from.fixed != "":
	case from.direction != nil:
		span.Name = digest.Direction(r.direction)
	case r.nameID < 0:
		span.Name = r.text
	default:
		span.Name, err = x.nameOf(r.nameID)
	}
	return span, err
}

func (x *export) nameOf(id int64) (string, error) {
	name, isKnown := x.names[id]
	if isKnown {
		return name, nil
	}
	if len(x.names) == maxRemembered {
		clear(x.names)
	}
	err := x.db.QueryRow("SELECT substr(COALESCE(value, ''), 1, 16384) FROM StringIds WHERE id = ?", id).Scan(&name)
	if x.names[id] = name; errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return name, err
}
