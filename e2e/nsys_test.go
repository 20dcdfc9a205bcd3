package e2e

import (
	"bytes"
	"database/sql"
	"os"
	"slices"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"gpudyno/internal/rig"
)

// madeUpExport lacks some tables and columns, as real ones do.
const madeUpExport = `
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, '` + saxpy + `'), (2, 'saxpy as nsys words it'), (3, '=cmd<script>'), (4, 'cudaMalloc_v3020'), (5, 'TOKEN=hunter2');
CREATE TABLE TARGET_INFO_GPU (id, name, computeMajor, computeMinor, maxWarpsPerSm, maxBlocksPerSm, maxRegistersPerSm, maxShmemPerSm);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'Made-up GPU', 7, 0, 64, 32, 65536, 98304);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, mangledName, demangledName, registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (9000, 12000, 0, 7, 1, 2, 64, 4, 1, 1, 256, 1, 1), (5000, 6000, 0, 7, 1, 2, 64, 4, 1, 1, 256, 1, 1),
	(7000, 7500, 1, 8, NULL, 3, 8, 1, 1, 1, 1, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, streamId, bytes, copyKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1000, 3000, 0, 0, 4096, 11);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (500, 900, 4);
CREATE TABLE NVTX_EVENTS (start, end, eventType, text, textId, globalTid);
INSERT INTO NVTX_EVENTS VALUES (600, 12600, 59, 'step', NULL, 1), (700, NULL, 34, 'a mark', NULL, 1), (800, NULL, 59, 'never closed', NULL, 1);
CREATE TABLE CUDA_UM_CPU_PAGE_FAULT_EVENTS (start, address);
INSERT INTO CUDA_UM_CPU_PAGE_FAULT_EVENTS VALUES (600, 0), (650, 0);
CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS WITH RECURSIVE endless(start) AS (SELECT 1 UNION ALL SELECT 1 FROM endless) SELECT start, 2 AS end FROM endless;`

func database(t *testing.T, m *rig.Machine, name, statements string) string {
	t.Helper()
	db, err := sql.Open("sqlite", m.Path("draft"))
	rig.Check(t, err)
	_, err = db.Exec(statements)
	rig.Check(t, err)
	rig.Check(t, db.Close())
	rig.Check(t, os.Rename(m.Path("draft"), m.Path(name)))
	return m.Path(name)
}

func TestAnExportOfNsightSystemsOpensLikeARun(t *testing.T) {
	m := withToolkit(t)
	path := database(t, m, "a 100% odd?#.sqlite", madeUpExport)
	before := read(t, path)
	r := tracedOf(t, m, path)
	checkRows(t, r.Kernels, "saxpy(int, float, float const*, float*) 2 4000; =cmd<script> 1 500")
	checkRows(t, r.Copies, "unified to device 1 2000")
	checkRows(t, r.API, "cudaMalloc 1 400")
	checkRows(t, r.Ranges, "step 1 12000")
	checkRows(t, r.Faults, "CPU page faults 2 0")
	if r.Device.Name != "Made-up GPU" || r.Kernels[0].Occupancy != 50 || r.Kernels[0].MedianNS != 2000 || r.Kernels[1].Occupancy != 0 {
		t.Errorf("got %+v", r)
	}
	m.Run("report", path, "--format", "csv").Says("^'=cmd")
	m.Run("report", path, "--format", "html").Lacks("<script>|hunter2")

	piped := m.Gpudyno("report", "-")
	piped.Stdin = bytes.NewReader(before)
	m.Start(piped).Wait().Exits(0).Says("saxpy 2 4.00 µs")
	m.Run(watching(m, "--name ours", "kernel "+saxpy+" 2 2000")...).Exits(0)
	m.Run("compare", path, "ours").Says("saxpy median 2.00 µs 2.00 µs no clear difference")
	screen := m.Terminal(80, 24, "replay", path)
	screen.Await("recorded", "saxpy", "Streams")
	screen.Press("q")
	screen.Wait().Exits(0)

	if m.Run("report", "ours", "-o", path).Refuses(2, "would replace"); !bytes.Equal(read(t, path), before) {
		t.Error("the export has changed")
	}
}

func TestProcessesThatEachSeeOneGPUKeepTheirOwn(t *testing.T) {
	t.Parallel()
	m := rig.NoDriver(t)
	r := tracedOf(t, m, database(t, m, "ranks.sqlite", `CREATE TABLE StringIds (id, value);
		CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name);
		INSERT INTO TARGET_INFO_GPU VALUES (0, 2, 'Unused'), (1, 1, 'Second'), (2, 0, 'Third');
		CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
		INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 500), (2, 0, 501);
		CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, globalPid);
		INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 20, 0, 7, 500 << 24), (15, 25, 0, 7, 501 << 24);`))
	if r.Device.Name != "Second" || !slices.Equal(r.Command.Devices, []string{"gpu1", "gpu2"}) {
		t.Errorf("got %+v", r)
	}
}

func TestWhatIsNoUsableExportGetsOneLine(t *testing.T) {
	t.Parallel()
	m := rig.NoDriver(t)
	whole := read(t, database(t, m, "whole", madeUpExport))
	rig.Check(t, os.WriteFile(m.Path("cut.sqlite"), whole[:len(whole)/2], 0o600))
	rig.Check(t, os.WriteFile(m.Path("my run.nsys-rep"), []byte("closed"), 0o600))
	rig.Check(t, os.WriteFile(m.Path("renamed"), []byte("NVIDIA Tegra Profiler Report 1."), 0o600))
	database(t, m, "other.db", "CREATE TABLE people (name)")
	database(t, m, "idle.sqlite", "CREATE TABLE StringIds (id, value)")
	for file, want := range map[string]string{"cut.sqlite": "cut short or damaged", "other.db": "no export of Nsight Systems", "idle.sqlite": "no CUDA work",
		"my run.nsys-rep": `nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'`, "renamed": "nsys export"} {
		m.Run("report", file).Refuses(1, want)
	}
}
