package nsys

import (
	"database/sql"
	"fmt"
	"time"

	"gpudyno/internal/event"
)

// begin emits the header and the devices.
func (x *export) begin(originNS int64) error {
	const session, gpus, kernels = "TARGET_INFO_SESSION_START_TIME", "TARGET_INFO_GPU", "CUPTI_ACTIVITY_KIND_KERNEL"
	header := &event.Header{Origin: "an export of Nsight Systems"}
	var epochNS, first int64
	if x.columns[session]["utcEpochNs"] && x.db.QueryRow("SELECT utcEpochNs FROM "+session).Scan(&epochNS) == nil {
		header.Started = time.Unix(0, epochNS+originNS).UTC()
	}
	if err := x.readGPUNumbers(); err != nil {
		return err
	}
	if x.columns[kernels]["deviceId"] {
		var who int64
		// Without kernels, GPU 0 will do.
		_ = x.db.QueryRow("SELECT "+x.integers(kernels, "deviceId globalPid")+" FROM "+kernels+" ORDER BY start").Scan(&first, &who)
		first = x.gpuOf(processOf(who), first)
	}
	header.Device = fmt.Sprint("gpu", first)
	x.emit(header)
	x.emit(&event.Command{})
	if x.columns[gpus] != nil {
		number := x.value(gpus, "-1", "cuDevice", "id")
		if len(x.gpus) > 0 {
			number = x.value(gpus, "-1", "id")
		}
		query := fmt.Sprintf("SELECT %s, %s, %s, %s FROM %s LIMIT %d", number, x.value(gpus, "''", "name"), x.value(gpus, "''", "uuid"),
			x.integers(gpus, "totalMemory memoryBandwidth computeMajor computeMinor maxWarpsPerSm maxBlocksPerSm maxRegistersPerSm maxShmemPerSm"), gpus, maxDevices)
		if err := x.each(query, x.declareGPU); err != nil {
			return err
		}
	}
	x.deviceOf(first)
	return nil
}

// readGPUNumbers is for processes that each have their own CUDA_VISIBLE_DEVICES, and so all work on their device 0.
func (x *export) readGPUNumbers() error {
	const table = "TARGET_INFO_CUDA_DEVICE"
	if x.gpus = map[[2]int64]int64{}; x.columns[table] == nil {
		return nil
	}
	return x.each(fmt.Sprintf("SELECT %s FROM %s LIMIT %d", x.integers(table, "pid cudaId gpuId"), table, maxRemembered), func(rows *sql.Rows) error {
		var process, number, gpu int64
		err := rows.Scan(&process, &number, &gpu)
		x.gpus[[2]int64{process, number}] = gpu
		return err
	})
}

func (x *export) gpuOf(process int, number int64) int64 {
	if gpu, isKnown := x.gpus[[2]int64{int64(process), number}]; isKnown {
		return gpu
	}
	return number
}

// processOf unpacks a global ID, which has a thread in its low 24 bits and its process in the next.
func processOf(who int64) int { return int(who >> 24 & (1<<24 - 1)) }

func (x *export) declareGPU(rows *sql.Rows) error {
	const warpSize = 32
	var number int64
	var warps int
	device, sm := &event.Device{Type: event.GPU}, &event.Capacity{}
	err := rows.Scan(&number, &device.Name, &device.UUID, &device.MemoryBytes, &device.MemoryPeakGBs,
		&sm.Capability[0], &sm.Capability[1], &warps, &sm.Blocks, &sm.Registers, &sm.SharedBytes)
	if err != nil || number < 0 {
		return err
	}
	device.ID, device.Name, device.MemoryPeakGBs = fmt.Sprint("gpu", number), fmt.Sprintf("%.200s", device.Name), device.MemoryPeakGBs/1e9
	if device.UUID != "" {
		device.UUID = fmt.Sprintf("GPU-%.36s", device.UUID)
	}
	x.devices[number], sm.Device, sm.Threads = device.ID, device.ID, warps*warpSize
	x.emit(device)
	x.emit(sm)
	return nil
}

// deviceOf declares a GPU that the export does not describe.
func (x *export) deviceOf(number int64) string {
	if x.devices[number] == "" && len(x.devices) >= maxDevices {
		number = -1
	}
	if x.devices[number] == "" {
		x.devices[number] = fmt.Sprint("gpu", number)
		x.emit(&event.Device{ID: x.devices[number], Type: event.GPU, Name: "Unnamed GPU"})
	}
	return x.devices[number]
}
