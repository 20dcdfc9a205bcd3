// As much of CUPTI, the CUDA driver and NVTX as the shim uses, so that it builds without a toolkit.
// Each record is the start of NVIDIA's, which has not moved since CUDA 10. testdata/abi.c holds this against their headers.
#include <stddef.h>
#include <stdint.h>

enum {
  KIND_MEMCPY = 1,
  KIND_MEMSET = 2,
  KIND_DRIVER = 4,
  KIND_RUNTIME = 5,
  KIND_CONCURRENT_KERNEL = 10,
  KIND_MEMCPY2 = 22,
  KIND_UNIFIED_MEMORY_COUNTER = 25,
  KIND_COUNT,  // of those up to the last that we use
};
// In no header: CUPTI, from 10.2 to 13.0 at least, adds this to a record's kind until the record is complete.
#define UNFINISHED 0x80000000u
enum { DOMAIN_DRIVER_API = 1, DOMAIN_RUNTIME_API = 2, DOMAIN_RESOURCE = 3, RESOURCE_CU_INIT_FINISHED = 5 };
enum { FLUSH_FORCED = 1, SCOPE_PROCESS_SINGLE_DEVICE = 1 };
enum { ERROR_INSUFFICIENT_PRIVILEGES = 35, ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39 };
enum {
  COUNTER_BYTES_TRANSFER_HTOD = 1,
  COUNTER_BYTES_TRANSFER_DTOH = 2,
  COUNTER_CPU_PAGE_FAULT_COUNT = 3,
  COUNTER_GPU_PAGE_FAULT = 4,
  COUNTER_BYTES_TRANSFER_DTOD = 8,
};
enum {
  MAX_THREADS_PER_MULTIPROCESSOR = 39,
  COMPUTE_CAPABILITY_MAJOR = 75,
  COMPUTE_CAPABILITY_MINOR = 76,
  MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
  MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
  MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
};

struct kernel_activity {
  uint32_t kind;
  uint16_t unused0, registers;
  uint64_t unused1, start, end, unused2;
  uint32_t device, context, stream, grid[3], block[3], static_shared, dynamic_shared, unused3[5];
  const char *name;
};

// Also a copy between GPUs, and but for its direction a memset.
struct copy_activity {
  uint32_t kind;
  uint8_t direction;
  uint64_t bytes, start, end;
  uint32_t device, context, stream;
};

struct call_activity {
  uint32_t kind, function;
  uint64_t start, end;
  uint32_t process, thread;
};

struct unified_activity {
  uint32_t kind, counter;
  uint64_t value, start, end, address;
  uint32_t source, destination;
};

struct unified_setting {
  uint32_t scope, counter, device, is_enabled;
};

enum { ETID_CALLBACKS = 1, MODULE_CORE = 1, MODULE_CORE2 = 5, NO_PUSH_POP_TRACKING = -2 };
enum { MESSAGE_ASCII = 1, MESSAGE_UNICODE = 2, MESSAGE_REGISTERED = 3 };
enum {
  CORE_RangeStartEx = 4,
  CORE_RangeStartA = 5,
  CORE_RangeStartW = 6,
  CORE_RangeEnd = 7,
  CORE_RangePushEx = 8,
  CORE_RangePushA = 9,
  CORE_RangePushW = 10,
  CORE_RangePop = 11,
  CORE2_DomainRangeStartEx = 2,
  CORE2_DomainRangeEnd = 3,
  CORE2_DomainRangePushEx = 4,
  CORE2_DomainRangePop = 5,
  CORE2_DomainRegisterStringA = 10,
  CORE2_DomainRegisterStringW = 11,
  CORE2_DomainCreateA = 12,
  CORE2_DomainCreateW = 13,
};

struct range_attributes {
  uint32_t unused[8];
  int32_t message_type;
  const void *message;
};

struct nvtx_callbacks {
  size_t size;
  int (*get_functions)(int module, void ****table, unsigned *count);
};
