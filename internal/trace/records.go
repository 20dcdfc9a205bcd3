package trace

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These layouts are those of shim/c/shim.h and ring.c.

const (
	ringRecords  = 1 << 18
	nameSlots    = 1 << 13
	maxNameBytes = 1 << 14
	recordBytes  = int(unsafe.Sizeof(record{}))
)

type recordKind uint32

const (
	textRecord recordKind = iota + 1
	gapRecord
	statusRecord
	deviceRecord
	kernelRecord
	copyRecord
	callRecord
	faultRecord
	pushRecord
	popRecord
	startRecord
	endRecord
	queuedRecord
)

type record struct {
	kind         recordKind
	name         uint32
	start, end   uint64
	amount       uint64
	device, lane uint32
	grid         [3]uint32
	block        [3]uint16
	registers    uint16
	sharedBytes  uint32
}

func (r *record) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(r)), recordBytes) }

type sharedMemory struct {
	written, dropped, isWithholding, pid atomic.Uint64
	_                                    [4]uint64
	read                                 atomic.Uint64
	_                                    [7]uint64
	records                              [ringRecords]record
}

// ring reads what one process writes. A program with a stray pointer can write anything there.
type ring struct {
	*sharedMemory
	next  uint64
	names [nameSlots]string
}

func mapRing(descriptor int) (*ring, error) {
	const size = unsafe.Sizeof(sharedMemory{})
	var stat unix.Stat_t
	if err := unix.Fstat(descriptor, &stat); err != nil || stat.Size != int64(size) {
		return nil, errors.Join(err, errors.New("the tracer is of another version"))
	}
	memory, err := unix.MmapPtr(descriptor, 0, nil, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return &ring{sharedMemory: (*sharedMemory)(memory)}, err
}

func (r *ring) close() {
	_ = unix.MunmapPtr(unsafe.Pointer(r.sharedMemory), unsafe.Sizeof(sharedMemory{}))
}

// drain passes on each waiting record, with the text in the slot that it names.
func (r *ring) drain(receive func(record, string)) {
	written := r.written.Load()
	if written-r.next > ringRecords {
		r.next = written
	}
	for r.next != written {
		next := r.take()
		if next.kind != textRecord {
			receive(next, r.names[next.name%nameSlots])
			continue
		}
		length := int(min(next.amount, maxNameBytes))
		text := make([]byte, 0, length+recordBytes)
		for len(text) < length && r.next != written {
			part := r.take()
			text = append(text, part.bytes()...)
		}
		r.names[next.name%nameSlots] = string(text[:min(length, len(text))])
	}
	r.read.Store(r.next)
}

func (r *ring) take() record {
	r.next++
	return r.records[(r.next-1)%ringRecords]
}
