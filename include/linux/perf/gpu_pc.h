/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the driver of an AMD GPU gets a PMU gpu_pc_N for it
 *
 * The PMU knows the register sequences. The GPU driver knows where the registers
 * are, when they may be touched, and which process has which PASID.
 */
#ifndef _LINUX_PERF_GPU_PC_H
#define _LINUX_PERF_GPU_PC_H

#include <linux/types.h>
#include <uapi/linux/perf_gpu_pc.h>

#define GPU_PC_MAX_DIES		8
#define GPU_PC_MAX_ENGINES	8
#define GPU_PC_MAX_ARRAYS	2
#define GPU_PC_MAX_CUS		16
#define GPU_PC_MAX_SLOTS	16

struct device;
struct gpu_pc;
struct gpu_pc_host;
struct pid;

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
 * struct gpu_pc_trap_ops - what the driver of an MI200 adds for host traps; locked
 * @pin_vmids: keep every VMID that belongs to a process with a started session from
 *	passing to a process without one. Return false if that cannot be done at once.
 * @unpin_vmids: undo a @pin_vmids that succeeded
 */
struct gpu_pc_trap_ops {
	bool (*pin_vmids)(struct gpu_pc_host *host);
	void (*unpin_vmids)(struct gpu_pc_host *host);
};

/**
 * struct gpu_pc_die - a die with compute units, which AMD calls an XCC
 * @gc_bases: the dword offsets of the first two segments of its GC registers
 * @mapping_bank: on MI300, the value of IH_VMID_LUT_INDEX for its VMIDs
 * @cus: a bit for each compute unit that it has, by shader engine and array. On RDNA a
 *	bit stands for a workgroup processor, which is a pair of units.
 */
struct gpu_pc_die {
	u32 gc_bases[2];
	u32 mapping_bank;
	u16 cus[GPU_PC_MAX_ENGINES][GPU_PC_MAX_ARRAYS];
};

/**
 * struct gpu_pc_host - a GPU; constant while it is registered
 * @dev: its device
 * @ops: its driver
 * @trap_ops: NULL unless it can take host traps
 * @generation: the layout of its registers
 * @dies: those that it lacks have no compute units
 * @ih_base: the dword offset of the registers of OSSSYS
 * @atc_base: that of ATHUB; only for GPU_PC_GFX9
 * @slots: the wave slots of one SIMD
 * @first_compute_vmid: lower VMIDs are for graphics
 * @pmu: private; NULL unless it is registered
 */
struct gpu_pc_host {
	struct device *dev;
	const struct gpu_pc_host_ops *ops;
	const struct gpu_pc_trap_ops *trap_ops;
	enum gpu_pc_generation generation;
	struct gpu_pc_die dies[GPU_PC_MAX_DIES];
	u32 ih_base;
	u32 atc_base;
	unsigned int slots;
	unsigned int first_compute_vmid;

	struct gpu_pc *pmu;
};

int gpu_pc_register(struct gpu_pc_host *host);
void gpu_pc_unregister(struct gpu_pc_host *host);

/**
 * struct gpu_pc_trap_session - a process's request for host traps; all private
 * @pc: its PMU
 * @node: its place among the PMU's sessions; empty once the GPU has gone
 * @pasid: its address space
 * @started: its waves are being trapped
 */
struct gpu_pc_trap_session {
	struct gpu_pc *pc;
	struct list_head node;
	u16 pasid;
	bool started;
};

/**
 * struct gpu_pc_trap_intervals - the times from one host trap to the next
 * @min_us: the least that a session can have
 * @max_us: the most
 * @current_us: what the GPU's sessions have, or 0 if there are none
 */
struct gpu_pc_trap_intervals {
	u64 min_us;
	u64 max_us;
	u64 current_us;
};

/* These exist only with CONFIG_GPU_PC_PMU_HOST_TRAP, and may sleep. */
int gpu_pc_trap_query(struct gpu_pc_host *host, struct gpu_pc_trap_intervals *intervals);
int gpu_pc_trap_create(struct gpu_pc_host *host, struct gpu_pc_trap_session *session, u16 pasid,
		       u64 interval_us);
int gpu_pc_trap_start(struct gpu_pc_trap_session *session);
int gpu_pc_trap_stop(struct gpu_pc_trap_session *session);
void gpu_pc_trap_destroy(struct gpu_pc_trap_session *session);

#endif
