/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the driver of an AMD gfx9 GPU gets a PMU gpu_pc_N for it
 *
 * The PMU knows the register sequences. The GPU driver knows where the registers
 * are, when they may be touched, and which process has which PASID.
 */
#ifndef _LINUX_PERF_GPU_PC_H
#define _LINUX_PERF_GPU_PC_H

#include <linux/bits.h>
#include <linux/sizes.h>
#include <linux/types.h>

#define GPU_PC_MAX_ENGINES	8
#define GPU_PC_MAX_ARRAYS	2
#define GPU_PC_MAX_CUS		16
#define GPU_PC_MAX_SLOTS	16

struct device;
struct gpu_pc;
struct gpu_pc_host;
struct pid;

enum gpu_pc_segment {
	GPU_PC_GC0,
	GPU_PC_GC1,
	GPU_PC_ATHUB,
	GPU_PC_OSSSYS,
	GPU_PC_SEGMENTS
};

/**
 * enum gpu_pc_access - the answer to a request for the registers
 * @GPU_PC_GRANTED: the caller may use them
 * @GPU_PC_ASLEEP: the GPU is powered down, so it has no waves
 * @GPU_PC_UNAVAILABLE: it is being reset, or is gone
 */
enum gpu_pc_access {
	GPU_PC_GRANTED,
	GPU_PC_ASLEEP,
	GPU_PC_UNAVAILABLE,
};

/**
 * struct gpu_pc_host_ops - what every GPU driver provides; all may sleep
 * @lock: hold off resets, power changes and other users of GRBM_GFX_INDEX. It should
 *	neither wake the GPU nor wait for a reset to end.
 * @unlock: undo a @lock that was granted. The selector is back at broadcast.
 * @read: read the register at a dword offset; locked
 * @write: write it; locked
 * @owner: return a reference to the thread group that has a PASID, or NULL;
 *	locked
 */
struct gpu_pc_host_ops {
	enum gpu_pc_access (*lock)(struct gpu_pc_host *host);
	void (*unlock)(struct gpu_pc_host *host);
	u32 (*read)(struct gpu_pc_host *host, u32 offset);
	void (*write)(struct gpu_pc_host *host, u32 offset, u32 value);
	struct pid *(*owner)(struct gpu_pc_host *host, u16 pasid);
};

/**
 * struct gpu_pc_trap_ops - what a GPU driver with a safe trap handler adds
 * @clock: return, in nanoseconds, the clock that the handler reads; locked
 * @quiesce: wait, for a bounded time, until no wave is inside the handler;
 *	not locked
 * @tick_ns: the length of one tick of that clock
 *
 * A host trap hits the waves of all processes. A first-level handler is safe if
 * it lets a wave go on unless GPU_PC_TRAP_FLAG is set for its process. These
 * operations are used only with CONFIG_GPU_PC_PMU_HOST_TRAP.
 */
struct gpu_pc_trap_ops {
	u64 (*clock)(struct gpu_pc_host *host);
	void (*quiesce)(struct gpu_pc_host *host);
	u32 tick_ns;
};

/**
 * struct gpu_pc_host - a GPU; constant while it is registered
 * @dev: its device
 * @ops: its driver
 * @trap_ops: NULL unless it can take host traps
 * @bases: the dword offset of each segment of registers
 * @cus: a bit for each compute unit that it has, by shader engine and array
 * @slots: the wave slots of one SIMD
 * @first_compute_vmid: lower VMIDs are for graphics, and the ATC lacks them
 * @pmu: private; NULL unless it is registered
 */
struct gpu_pc_host {
	struct device *dev;
	const struct gpu_pc_host_ops *ops;
	const struct gpu_pc_trap_ops *trap_ops;
	u32 bases[GPU_PC_SEGMENTS];
	u16 cus[GPU_PC_MAX_ENGINES][GPU_PC_MAX_ARRAYS];
	unsigned int slots;
	unsigned int first_compute_vmid;

	struct gpu_pc *pmu;
};

int gpu_pc_register(struct gpu_pc_host *host);
void gpu_pc_unregister(struct gpu_pc_host *host);

/* In the flag word of a process's first-level trap handler */
#define GPU_PC_TRAP_FLAG	BIT_ULL(1)
/* Enough for one trap on the largest GPU */
#define GPU_PC_BUFFER_ENTRIES	(GPU_PC_MAX_ENGINES * GPU_PC_MAX_ARRAYS * GPU_PC_MAX_CUS)
#define GPU_PC_BUFFER_SIZE	(SZ_64 * (1 + 2 * GPU_PC_BUFFER_ENTRIES))

struct gpu_pc_buffer;

/**
 * struct gpu_pc_process - a GPU address space that can take host traps
 * @owner: its thread group
 * @flags: the flag word of its first-level handler. While the process is
 *	added, the GPU driver must not write it.
 * @buffer: GPU_PC_BUFFER_SIZE zeroed bytes for its second-level handler,
 *	coherent between the CPU's atomic operations and the GPU's
 * @node: private
 * @half: private; the half of the buffer that the GPU is filling
 * @claimed: private; the entries of the other half that are yet to be read
 * @swapped: private; when the GPU left that half
 */
struct gpu_pc_process {
	struct pid *owner;
	__le64 *flags;
	struct gpu_pc_buffer *buffer;

	struct list_head node;
	unsigned int half;
	u32 claimed;
	u64 swapped;
};

void gpu_pc_add_process(struct gpu_pc_host *host, struct gpu_pc_process *process);
void gpu_pc_remove_process(struct gpu_pc_host *host, struct gpu_pc_process *process);

#endif
