/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Context-switch tracing, for the PMU gpu_ctxsw_N. On a GPU that does not
 * trace, all of this does nothing.
 */
#ifndef __GF100_GR_TRACE_H__
#define __GF100_GR_TRACE_H__

#include <linux/mutex.h>
#include <linux/types.h>

struct gf100_gr;
struct gf100_gr_chan;
struct nvkm_gpuobj;

struct gf100_gr_trace {
	struct gpu_fecs *fecs;
	struct nvkm_memory *ring;
	/* Orders the starts and stops that the FECS trace driver is told of, and covers the rest */
	struct mutex mutex;
	bool running;
	/* Where the CPU sees the ring while GR runs, on Tegra */
	void __iomem *map;
};

struct gf100_gr_chan_trace {
	/* Where the ring is in the channel's address space, on chips that want that */
	struct nvkm_vma *ring;
	u64 instance;
	bool added;
};

#ifdef CONFIG_NOUVEAU_CTXSW_PMU
void gf100_gr_trace_ctor(struct gf100_gr *gr);
void gf100_gr_trace_dtor(struct gf100_gr *gr);
int gf100_gr_trace_oneinit(struct gf100_gr *gr);
void gf100_gr_trace_init(struct gf100_gr *gr);
void gf100_gr_trace_fini(struct gf100_gr *gr);
void gf100_gr_trace_reset(struct gf100_gr *gr);
bool gf100_gr_trace_is_full(struct gf100_gr *gr);
int gf100_gr_trace_chan_ctor(struct gf100_gr_chan *chan, struct nvkm_gpuobj *instance);
void gf100_gr_trace_chan_bind(struct gf100_gr_chan *chan, struct nvkm_gpuobj *image);
void gf100_gr_trace_chan_dtor(struct gf100_gr_chan *chan);
#else
static inline void gf100_gr_trace_ctor(struct gf100_gr *gr) {}
static inline void gf100_gr_trace_dtor(struct gf100_gr *gr) {}
static inline int gf100_gr_trace_oneinit(struct gf100_gr *gr) { return 0; }
static inline void gf100_gr_trace_init(struct gf100_gr *gr) {}
static inline void gf100_gr_trace_fini(struct gf100_gr *gr) {}
static inline void gf100_gr_trace_reset(struct gf100_gr *gr) {}
static inline bool gf100_gr_trace_is_full(struct gf100_gr *gr) { return false; }
static inline int gf100_gr_trace_chan_ctor(struct gf100_gr_chan *chan,
					   struct nvkm_gpuobj *instance) { return 0; }
static inline void gf100_gr_trace_chan_bind(struct gf100_gr_chan *chan,
					    struct nvkm_gpuobj *image) {}
static inline void gf100_gr_trace_chan_dtor(struct gf100_gr_chan *chan) {}
#endif

#endif
