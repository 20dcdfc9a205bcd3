package report

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
	"time"

	"gpudyno/internal/event"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
)

// Here a zero, or a nil where zero is a reading, is something that was not measured, and is left out.

type runObject struct {
	Name        string            `json:"name,omitempty"`
	Started     time.Time         `json:"started,omitzero"`
	ZoneUnknown bool              `json:"zone_unknown,omitempty"`
	AssumedTime bool              `json:"assumed_time,omitempty"`
	Host        string            `json:"host,omitempty"`
	Program     string            `json:"program,omitempty"`
	Origin      string            `json:"origin,omitempty"`
	Device      event.Device      `json:"device"`
	Devices     []event.Device    `json:"devices,omitempty"`
	Request     event.Request     `json:"request,omitzero"`
	Complete    bool              `json:"complete"`
	State       string            `json:"state"`
	Reason      string            `json:"reason,omitempty"`
	DurationS   number            `json:"duration_s"`
	EnergyJ     number            `json:"energy_j,omitempty"`
	IdlePowerW  number            `json:"idle_power_w,omitempty"`
	Results     []resultObject    `json:"results"`
	Crossovers  []crossoverObject `json:"crossovers,omitempty"`
	Details     []detailObject    `json:"details,omitempty"`
	Telemetry   []seriesObject    `json:"telemetry"`
	Absent      []seriesObject    `json:"absent,omitempty"`
	Throttles   []throttleObject  `json:"throttles,omitempty"`
	Notes       []string          `json:"notes,omitempty"`
	traceObject
}

type resultObject struct {
	Experiment    string           `json:"experiment"`
	Case          string           `json:"case"`
	Params        event.Params     `json:"params"`
	Device        string           `json:"device,omitempty"`
	Status        event.Status     `json:"status"`
	Reason        string           `json:"reason,omitempty"`
	Verified      bool             `json:"verified"`
	Rounds        int              `json:"rounds,omitempty"`
	Iterations    int              `json:"iterations,omitempty"`
	MedianS       number           `json:"median_s,omitempty"`
	MedianLowS    number           `json:"median_low_s,omitempty"`
	MedianHighS   number           `json:"median_high_s,omitempty"`
	SpreadPct     number           `json:"spread_pct,omitempty"`
	KernelS       number           `json:"kernel_s,omitempty"`
	Rate          number           `json:"rate,omitempty"`
	RateUnit      string           `json:"rate_unit,omitempty"`
	PeakRate      number           `json:"peak_rate,omitempty"`
	PeakPct       number           `json:"peak_pct,omitempty"`
	Baseline      string           `json:"baseline,omitempty"`
	Speedup       number           `json:"speedup,omitempty"`
	LatencyS      number           `json:"latency_s,omitempty"`
	Cycles        number           `json:"latency_cycles,omitempty"`
	Launch        event.Launch     `json:"launch,omitzero"`
	OccupancyPct  number           `json:"occupancy_pct,omitempty"`
	ClockMHz      number           `json:"clock_mhz,omitempty"`
	PowerW        number           `json:"power_w,omitempty"`
	Joules        number           `json:"joules_per_iteration,omitempty"`
	WorkPerJoule  number           `json:"work_per_joule,omitempty"`
	JoulesPerItem number           `json:"joules_per_item,omitempty"`
	SMActivePct   *number          `json:"sm_active_pct,omitempty"`
	TrafficGBs    *number          `json:"memory_traffic_gb_per_s,omitempty"`
	HeldRate      number           `json:"held_rate,omitempty"`
	FallPct       number           `json:"speed_fall_pct,omitempty"`
	SlowestAtS    number           `json:"slowest_at_s,omitempty"`
	Throttles     []throttleObject `json:"throttles,omitempty"`
	Disturbed     []string         `json:"disturbed,omitempty"`
	Limit         string           `json:"limit,omitempty"`
}

type seriesObject struct {
	Device   string         `json:"device"`
	Metric   event.Metric   `json:"metric"`
	Label    string         `json:"label,omitempty"`
	Via      string         `json:"via,omitempty"`
	Covers   event.Coverage `json:"covers,omitempty"`
	Estimate bool           `json:"estimate,omitempty"`
	Samples  int            `json:"samples,omitempty"`
	Mean     *number        `json:"mean,omitempty"`
	Min      *number        `json:"min,omitempty"`
	Max      *number        `json:"max,omitempty"`
	Reason   string         `json:"reason,omitempty"`
}

type throttleObject struct {
	Reason  string `json:"reason"`
	FirstS  number `json:"first_s"`
	Seconds number `json:"total_s"`
}

// number is written to 12 digits, which drops the noise of floating-point sums and keeps a count of bytes whole.
type number float64

// String is empty for what a damaged recording has made infinite.
func (n number) String() string {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return ""
	}
	return strconv.FormatFloat(float64(n), 'g', 12, 64)
}

// MarshalJSON implements json.Marshaler.
func (n number) MarshalJSON() ([]byte, error) {
	if text := n.String(); text != "" {
		return []byte(text), nil
	}
	return []byte("null"), nil
}

func ifRead(reading float64) *number {
	if event.IsAbsent(reading) {
		return nil
	}
	return new(number(reading))
}

// giga is the scale of every rate and of work per joule, in JSON and CSV.
const giga = 1e9

// scaleOf is giga, but for what a program counts in ones.
func scaleOf(measure event.Measure) float64 {
	if measure.IsCounted() {
		return 1
	}
	return giga
}

func rateUnit(measure event.Measure) string {
	if measure.IsCounted() {
		return units.WorkUnit(measure) + "/s"
	}
	return "G" + units.WorkUnit(measure) + "/s"
}

func writeJSON(w io.Writer, object any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(object)
}

func (r run) object() any { return r.summary() }

func (r run) summary() runObject {
	o := runObject{Name: r.title(), Started: r.Header.Started, Host: r.Header.Host, Program: r.Header.Program,
		ZoneUnknown: r.Header.ZoneUnknown, AssumedTime: r.Header.AssumedTime,
		Origin: r.Header.Origin, Device: r.Subject(), Devices: r.Devices, Request: r.Header.Request,
		Complete: r.Complete(), State: r.state(), DurationS: number(r.Latest.Seconds()),
		EnergyJ: number(r.Joules()), IdlePowerW: number(r.IdleWatts()), Throttles: throttleObjects(r.Throttles),
		Crossovers: r.crossoverObjects(), Details: r.detailObjects(),
		Results: []resultObject{}, Telemetry: []seriesObject{}, traceObject: r.traceObject()}
	if r.End != nil {
		o.Reason = r.End.Reason
	}
	for _, result := range r.Results() {
		o.Results = append(o.Results, newResultObject(result))
	}
	for _, track := range r.Quantities() {
		o.Telemetry = append(o.Telemetry, newSeriesObject(track))
	}
	for _, track := range r.unmeasured() {
		o.Absent = append(o.Absent, newSeriesObject(track))
	}
	for _, note := range r.Notes {
		o.Notes = append(o.Notes, note.Text)
	}
	return o
}

func newResultObject(r timeline.Result) resultObject {
	scale := scaleOf(r.Work.Measure)
	o := resultObject{Experiment: r.Experiment, Case: r.Name, Params: r.Params, Device: r.Device,
		Status: r.Status, Reason: r.Reason, Verified: r.Status == event.OK && r.IsVerifiable(), Rounds: r.Rounds, Iterations: r.Iterations,
		MedianS: number(r.Time.Value), MedianLowS: number(r.Time.Low), MedianHighS: number(r.Time.High),
		SpreadPct: number(r.SpreadPct), KernelS: number(r.KernelSeconds), Rate: number(r.Rate.Value / scale),
		PeakRate: number(r.PeakRate / giga), PeakPct: number(r.PeakPct), ClockMHz: number(r.ClockMHz),
		PowerW: number(r.Watts.Value), Joules: number(r.Joules.Value), WorkPerJoule: number(r.WorkPerJoule.Value / scale),
		SMActivePct: ifRead(r.SMActivePct), TrafficGBs: ifRead(r.TrafficGBs), HeldRate: number(r.HeldRate / giga),
		FallPct: number(r.FallPct), SlowestAtS: number(r.SlowestAt.Seconds()),
		Baseline: r.Baseline, Speedup: number(r.Speedup), LatencyS: number(r.LatencySeconds), Cycles: number(r.LatencyCycles),
		Launch: r.Launch, OccupancyPct: number(r.OccupancyPct),
		Throttles: throttleObjects(r.Throttles), Disturbed: r.Disturbed}
	if r.Work.Measure == event.Items && r.WorkPerJoule.Known() {
		o.JoulesPerItem = number(1 / r.WorkPerJoule.Value)
	}
	if r.Rate.Known() {
		o.RateUnit, o.Limit = rateUnit(r.Work.Measure), r.Limit
	}
	return o
}

func newSeriesObject(track *timeline.Track) seriesObject {
	o := seriesObject{Device: track.Device, Metric: track.Metric, Label: track.Label, Via: track.Via, Covers: track.Covers,
		Estimate: track.IsEstimate}
	if total := track.Total; track.Measured() {
		o.Samples, o.Mean, o.Min, o.Max = total.Samples, ifRead(total.Mean()), ifRead(total.Min), ifRead(total.Max)
	} else {
		o.Reason = whyAbsent(track)
	}
	return o
}

func throttleObjects(throttles timeline.Throttles) []throttleObject {
	var objects []throttleObject
	for _, throttle := range throttles {
		objects = append(objects, throttleObject{throttle.Reason, number(throttle.First.Seconds()), number(throttle.Seconds)})
	}
	return objects
}
