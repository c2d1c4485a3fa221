// SPDX-License-Identifier: GPL-2.0
/*
 * Registers nouveau's GPUs with the FECS trace driver
 *
 * That driver calls back with its mutex held, and gr->fecs.mutex and instmem's lock
 * nest inside it. None of the callers here holds either.
 *
 * On PCI, GR is stopped for every suspend, runtime or not. On Tegra it never is, and
 * the FECS trace driver keeps away from the GPU while the system sleeps.
 */
#include "gf100.h"

#include <core/option.h>
#include <linux/perf/gpu_fecs.h>
#include <nvif/if900d.h>

/* The largest ring that NVIDIA's driver is known to use */
#define TRACE_RECORDS	1024
#define TRACE_SIZE	(TRACE_RECORDS * GPU_FECS_RECORD_SIZE)

static struct nvkm_device *trace_device(struct gf100_gr *gr)
{
	return gr->base.engine.subdev.device;
}

static u32 trace_read(void *gr, u32 offset)
{
	return nvkm_rd32(trace_device(gr), offset);
}

static void trace_write(void *gr, u32 offset, u32 value)
{
	nvkm_wr32(trace_device(gr), offset, value);
}

static struct nvkm_memory *trace_ring(struct gf100_gr *gr)
{
	return gr->trace.ring;
}

static void trace_ring_get(void *gr)
{
	nvkm_kmap(trace_ring(gr));
}

static void trace_ring_put(void *gr)
{
	nvkm_done(trace_ring(gr));
}

static void trace_ring_read(void *gr, size_t offset, void *buffer, size_t size)
{
	__le32 *words = buffer;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = cpu_to_le32(nvkm_ro32(trace_ring(gr), offset + i * sizeof(*words)));
}

static void trace_tegra_ring_read(void *data, size_t offset, void *buffer, size_t size)
{
	struct gf100_gr *gr = data;

	memcpy_fromio(buffer, gr->trace.map + offset, size);
	/* The caller may go on to check whether this has been overwritten. */
	rmb();
}

static void trace_ring_zero(void *gr, size_t offset)
{
	nvkm_wo32(trace_ring(gr), offset, 0);
}

static void trace_lock_methods(void *data)
{
	struct gf100_gr *gr = data;

	mutex_lock(&gr->fecs.mutex);
}

static void trace_unlock_methods(void *data)
{
	struct gf100_gr *gr = data;

	mutex_unlock(&gr->fecs.mutex);
}

/*
 * On Tegra, each nvkm_kmap() and nvkm_done() waits for an operation on the GPU's whole L2.
 * NVIDIA's driver needs none for this ring, so it stays mapped for as long as GR runs.
 */
static const struct gpu_fecs_ops trace_tegra_ops = {
	.read		= trace_read,
	.write		= trace_write,
	.ring_read	= trace_tegra_ring_read,
	.ring_zero	= trace_ring_zero,
	.lock_methods	= trace_lock_methods,
	.unlock_methods	= trace_unlock_methods,
};

static const struct gpu_fecs_ops trace_pci_ops = {
	.read		= trace_read,
	.write		= trace_write,
	.ring_get	= trace_ring_get,
	.ring_put	= trace_ring_put,
	.ring_read	= trace_ring_read,
	.ring_zero	= trace_ring_zero,
	.lock_methods	= trace_lock_methods,
	.unlock_methods	= trace_unlock_methods,
};

/* Support depends on how the firmware was built, and it has no flag to say so. */
static bool trace_is_wanted(struct nvkm_device *device)
{
	switch (device->chipset) {
	case 0x13b:	/* GP10B, on which NVIDIA's driver traces */
		return nvkm_boolopt(device->cfgopt, "NvCtxswTrace", true);
	case 0x137:	/* GP107, GV100 and Turing, whose firmware has the magic number */
	case 0x140:
	case 0x162 ... 0x168:
		return nvkm_boolopt(device->cfgopt, "NvCtxswTrace", false);
	default:
		return false;
	}
}

/* The PMU is there from the start, though GR is set up only for its first user. */
void gf100_gr_trace_ctor(struct gf100_gr *gr)
{
	struct nvkm_device *device = trace_device(gr);
	struct gpu_fecs_host host = {
		.dev = device->dev,
		.ops = device->func->tegra ? &trace_tegra_ops : &trace_pci_ops,
		.data = gr,
		.records = TRACE_RECORDS,
		.has_enable_bit = device->card_type >= TU100,
		.has_flush_method = device->card_type == GP100,
		.full_code = device->card_type >= TU100 ? 0x32 : 0x26,
	};
	struct gpu_fecs *fecs;

	if (!gr->firmware || !trace_is_wanted(device))
		return;

	mutex_init(&gr->trace.mutex);
	fecs = gpu_fecs_register(&host);
	if (IS_ERR(fecs))
		nvkm_warn(&gr->base.engine.subdev, "no context-switch PMU: %pe\n", fecs);
	else
		gr->trace.fecs = fecs;
}

void gf100_gr_trace_dtor(struct gf100_gr *gr)
{
	if (gr->trace.fecs)
		gpu_fecs_unregister(gr->trace.fecs);
	nvkm_memory_unref(&gr->trace.ring);
}

/* The ring is emptied at each start, so it need not be saved over a suspend. */
int gf100_gr_trace_oneinit(struct gf100_gr *gr)
{
	if (!gr->trace.fecs || gr->trace.ring)
		return 0;
	return nvkm_memory_new(trace_device(gr), NVKM_MEM_TARGET_INST_SR_LOST, TRACE_SIZE, 0x1000,
			       true, &gr->trace.ring);
}

/*
 * For its first context, nouveau makes the golden context, which all images are copied from.
 * It loads that one by hand and without a ring, which would look like a switch that left no
 * record. No other context exists until then, so the trace begins afterwards.
 */
static void trace_start(struct gf100_gr *gr)
{
	if (gr->trace.running && READ_ONCE(gr->data))
		gpu_fecs_engine_up(gr->trace.fecs);
}

static void trace_stop(struct gf100_gr *gr, void (*tell)(struct gpu_fecs *fecs))
{
	if (!gr->trace.fecs)
		return;

	guard(mutex)(&gr->trace.mutex);
	gr->trace.running = false;
	tell(gr->trace.fecs);
	if (gr->trace.map)
		nvkm_done(gr->trace.ring);
	gr->trace.map = NULL;
}

void gf100_gr_trace_init(struct gf100_gr *gr)
{
	if (!gr->trace.fecs)
		return;

	guard(mutex)(&gr->trace.mutex);
	if (trace_device(gr)->func->tegra) {
		gr->trace.map = nvkm_kmap(gr->trace.ring);
		if (!gr->trace.map) {
			nvkm_done(gr->trace.ring);
			return;
		}
	}
	gr->trace.running = true;
	trace_start(gr);
}

void gf100_gr_trace_fini(struct gf100_gr *gr)
{
	trace_stop(gr, gpu_fecs_engine_down);
}

void gf100_gr_trace_reset(struct gf100_gr *gr)
{
	trace_stop(gr, gpu_fecs_engine_hung);
}

bool gf100_gr_trace_is_full(struct gf100_gr *gr)
{
	return gr->trace.fecs && gpu_fecs_is_ring_full(gr->trace.fecs);
}

/* This runs in the task that makes the channel. After a failure the dtor still runs. */
int gf100_gr_trace_chan_ctor(struct gf100_gr_chan *chan, struct nvkm_gpuobj *instance)
{
	struct gf100_vmm_map_v0 args = { .priv = 1 };
	struct gf100_gr *gr = chan->gr;
	int ret;

	if (!gr->trace.fecs)
		return 0;

	scoped_guard(mutex, &gr->trace.mutex)
		trace_start(gr);

	if (trace_device(gr)->card_type >= GV100) {
		ret = nvkm_vmm_get(chan->vmm, 12, TRACE_SIZE, &chan->trace.ring) ?:
		      nvkm_memory_map(gr->trace.ring, 0, chan->vmm, chan->trace.ring,
				      &args, sizeof(args));
		if (ret)
			return ret;
	}

	/*
	 * A group's context can outlive the channel that made it, whose address
	 * may then come up again. A missing owner is no reason to refuse a channel.
	 */
	chan->trace.instance = instance->addr;
	chan->trace.added = !gpu_fecs_add_context(gr->trace.fecs, chan->trace.instance);
	return 0;
}

/* The caller has the image mapped. */
void gf100_gr_trace_chan_bind(struct gf100_gr_chan *chan, struct nvkm_gpuobj *image)
{
	struct gf100_gr_trace *trace = &chan->gr->trace;
	u32 words[GPU_FECS_HEADER_WORDS];

	if (!trace->fecs)
		return;

	/* The ring is in video memory, or in what a Tegra's firmware knows by that name. */
	if (chan->trace.ring)
		gpu_fecs_header(trace->fecs, chan->trace.ring->addr, GPU_FECS_VIRTUAL, words);
	else
		gpu_fecs_header(trace->fecs, nvkm_memory_addr(trace->ring), GPU_FECS_VIDEO_MEMORY,
				words);

	for (int i = 0; i < GPU_FECS_HEADER_WORDS; i++)
		nvkm_wo32(image, GPU_FECS_HEADER_OFFSET + i * sizeof(*words), words[i]);
}

/* The channel has been preempted, and its instance block is not yet freed. */
void gf100_gr_trace_chan_dtor(struct gf100_gr_chan *chan)
{
	if (chan->trace.added)
		gpu_fecs_remove_context(chan->gr->trace.fecs, chan->trace.instance);
	nvkm_vmm_put(chan->vmm, &chan->trace.ring);
}
