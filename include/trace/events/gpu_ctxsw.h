/* SPDX-License-Identifier: GPL-2.0 */
/*
 * These fire when the GPU's ring is read, in whichever task does that. "age"
 * is how many nanoseconds earlier the thing happened.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpu_ctxsw

#if !defined(_TRACE_GPU_CTXSW_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_GPU_CTXSW_H

#include <linux/tracepoint.h>

#ifndef _TRACE_GPU_CTXSW_TYPES
#define _TRACE_GPU_CTXSW_TYPES

struct gpu_ctxsw_side {
	const char *comm;
	pid_t pid;
	u32 context;
};

struct gpu_ctxsw_times {
	u64 age;
	u64 residency;
	u64 preempt;
	u64 save;
	u64 restore;
	u64 whole;
};

int gpu_ctxsw_trace_on(void);
void gpu_ctxsw_trace_off(void);

#endif

TRACE_EVENT_FN(gpu_ctxsw_switch,
	       TP_PROTO(u32 gpu, const struct gpu_ctxsw_side *prev,
			const struct gpu_ctxsw_side *next, u8 tag,
			const struct gpu_ctxsw_times *times),
	       TP_ARGS(gpu, prev, next, tag, times),
	       TP_STRUCT__entry(__field(u32, gpu)
				__field(u8, tag)
				__field(u64, age)
				__array(char, prev_comm, TASK_COMM_LEN)
				__field(pid_t, prev_pid)
				__field(u32, prev_ctx)
				__array(char, next_comm, TASK_COMM_LEN)
				__field(pid_t, next_pid)
				__field(u32, next_ctx)
				__field(u64, residency_ns)
				__field(u64, preempt_ns)
				__field(u64, save_ns)
				__field(u64, restore_ns)
				__field(u64, switch_ns)),
	       TP_fast_assign(__entry->gpu = gpu;
			      __entry->tag = tag;
			      __entry->age = times->age;
			      strscpy_pad(__entry->prev_comm, prev->comm, TASK_COMM_LEN);
			      __entry->prev_pid = prev->pid;
			      __entry->prev_ctx = prev->context;
			      strscpy_pad(__entry->next_comm, next->comm, TASK_COMM_LEN);
			      __entry->next_pid = next->pid;
			      __entry->next_ctx = next->context;
			      __entry->residency_ns = times->residency;
			      __entry->preempt_ns = times->preempt;
			      __entry->save_ns = times->save;
			      __entry->restore_ns = times->restore;
			      __entry->switch_ns = times->whole;),
	       TP_printk("gpu=%u prev_comm=%s prev_pid=%d prev_ctx=%#x tag=%s ==> next_comm=%s next_pid=%d next_ctx=%#x residency_ns=%llu preempt_ns=%llu save_ns=%llu restore_ns=%llu switch_ns=%llu age=%llu",
			 __entry->gpu, __entry->prev_comm, __entry->prev_pid, __entry->prev_ctx,
			 __print_symbolic(__entry->tag,
					  { 0x00, "NONE" },
					  { 0x02, "FE_ACK" },
					  { 0x0a, "FE_ACK_WFI" },
					  { 0x0b, "FE_ACK_GFXP" },
					  { 0x0c, "FE_ACK_CTAP" },
					  { 0x0d, "FE_ACK_CILP" }),
			 __entry->next_comm, __entry->next_pid, __entry->next_ctx,
			 __entry->residency_ns, __entry->preempt_ns, __entry->save_ns,
			 __entry->restore_ns, __entry->switch_ns, __entry->age),
	       gpu_ctxsw_trace_on, gpu_ctxsw_trace_off);

/* From here until the next switch, it is unknown which context is loaded. */
TRACE_EVENT_FN(gpu_ctxsw_gap,
	       TP_PROTO(u32 gpu, u8 reason, u64 age),
	       TP_ARGS(gpu, reason, age),
	       TP_STRUCT__entry(__field(u32, gpu)
				__field(u8, reason)
				__field(u64, age)),
	       TP_fast_assign(__entry->gpu = gpu;
			      __entry->reason = reason;
			      __entry->age = age;),
	       TP_printk("gpu=%u reason=%s age=%llu", __entry->gpu,
			 __print_symbolic(__entry->reason,
					  { 0, "overflow" },
					  { 1, "invalid" },
					  { 2, "silent" },
					  { 3, "reset" },
					  { 4, "power" }),
			 __entry->age),
	       gpu_ctxsw_trace_on, gpu_ctxsw_trace_off);

#endif

#include <trace/define_trace.h>
