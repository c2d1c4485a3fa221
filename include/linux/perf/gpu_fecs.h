/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an NVIDIA GPU's driver does to get a PMU gpu_ctxsw_N
 *
 * The GPU driver allocates a ring and registers. From then on it says when the
 * graphics engine starts and stops, and which process each context belongs to,
 * and it puts the words from gpu_fecs_header() into every context's image.
 *
 * All these functions but gpu_fecs_header() and gpu_fecs_is_ring_full() may
 * sleep, and may call the GPU driver's operations, so the caller must not hold
 * a lock that those take.
 */
#ifndef _LINUX_PERF_GPU_FECS_H
#define _LINUX_PERF_GPU_FECS_H

#include <linux/types.h>

struct device;
struct gpu_fecs;

#define GPU_FECS_RECORD_SIZE	128
#define GPU_FECS_MIN_RECORDS	64
#define GPU_FECS_MAX_RECORDS	65535

/* Where in a context's image the words of gpu_fecs_header() go */
#define GPU_FECS_HEADER_OFFSET	0xac
#define GPU_FECS_HEADER_WORDS	3

/*
 * What kind of address the ring has. Volta and later take only a virtual one. The GP10B
 * has only system memory, but calls it video memory.
 */
enum gpu_fecs_aperture {
	GPU_FECS_VIDEO_MEMORY = 0,
	GPU_FECS_VIRTUAL = 0,
	GPU_FECS_SYSTEM_COHERENT = 2,
	GPU_FECS_SYSTEM_NONCOHERENT = 3,
};

/**
 * struct gpu_fecs_ops - the GPU's registers and memory
 * @read: read the register at an offset in BAR0
 * @write: write one, after all earlier stores to the ring
 * @ring_get: optional: make the ring reachable, and the GPU's writes visible.
 *	It may sleep. If a driver has this, its operations are called only in
 *	process context, and events' counts lag. If not, they must not sleep.
 * @ring_put: undo @ring_get, and make the CPU's writes visible
 * @ring_read: copy whole words from an offset in the ring, in the GPU's byte
 *	order, after all earlier register reads
 * @ring_zero: store a word of zeroes at an offset in the ring
 * @lock_methods: optional: keep others from sending methods to FECS. It may sleep.
 * @unlock_methods: undo that
 *
 * They are called only while the engine is up. From the start of a system suspend until
 * the end of the resume, they are called only from the functions below, and for a task
 * that is not yet frozen.
 */
struct gpu_fecs_ops {
	u32 (*read)(void *host, u32 offset);
	void (*write)(void *host, u32 offset, u32 value);
	void (*ring_get)(void *host);
	void (*ring_put)(void *host);
	void (*ring_read)(void *host, size_t offset, void *buffer, size_t size);
	void (*ring_zero)(void *host, size_t offset);
	void (*lock_methods)(void *host);
	void (*unlock_methods)(void *host);
};

/**
 * struct gpu_fecs_host - a GPU that can trace
 * @dev: the device, whose name decides which PMU it gets
 * @ops: its operations
 * @data: their first argument
 * @records: the size of the ring, within the limits above
 * @has_enable_bit: the firmware records only while bit 31 of MAILBOX1 is set
 * @has_flush_method: the firmware takes method 0x3d
 * @full_code: its error code for a full ring, if the driver calls gpu_fecs_is_ring_full()
 */
struct gpu_fecs_host {
	struct device *dev;
	const struct gpu_fecs_ops *ops;
	void *data;
	unsigned int records;
	bool has_enable_bit;
	bool has_flush_method;
	u32 full_code;
};

struct gpu_fecs *gpu_fecs_register(const struct gpu_fecs_host *host);
void gpu_fecs_unregister(struct gpu_fecs *fecs);
unsigned int gpu_fecs_number(const struct gpu_fecs *fecs);

void gpu_fecs_engine_up(struct gpu_fecs *fecs);
void gpu_fecs_engine_down(struct gpu_fecs *fecs);
void gpu_fecs_engine_hung(struct gpu_fecs *fecs);
bool gpu_fecs_is_ring_full(struct gpu_fecs *fecs);

void gpu_fecs_header(const struct gpu_fecs *fecs, u64 address, enum gpu_fecs_aperture aperture,
		     u32 words[GPU_FECS_HEADER_WORDS]);
int gpu_fecs_add_context(struct gpu_fecs *fecs, u64 instance);
void gpu_fecs_remove_context(struct gpu_fecs *fecs, u64 instance);

#endif
