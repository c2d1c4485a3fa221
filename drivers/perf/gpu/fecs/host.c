// SPDX-License-Identifier: GPL-2.0
/*
 * What a GPU's driver calls; see <linux/perf/gpu_fecs.h>
 */
#include <linux/bitmap.h>
#include <linux/debugfs.h>
#include <linux/slab.h>

#include "fecs.h"

#define HEADER_APERTURE		GENMASK(29, 28)

static_assert(sizeof(struct fecs_record) == GPU_FECS_RECORD_SIZE);

static u32 fecs_context_at(u64 instance)
{
	return (instance >> FECS_CONTEXT_SHIFT) & FECS_CONTEXT_MASK;
}

static void fecs_owner_free(struct fecs_owner *owner)
{
	put_pid(owner->pid);
	kfree(owner);
}

static void fecs_detach(struct gpu_fecs *fecs)
{
	struct fecs_owner *owner;
	struct hlist_node *next;
	unsigned int bucket;

	scoped_guard(mutex, &fecs->pmu.mutex) {
		hash_for_each_safe(fecs->owners, bucket, next, owner, node)
			fecs_owner_free(owner);
		hash_init(fecs->owners);
		bitmap_free(fecs->ring.overflows);
		fecs->host = (struct gpu_fecs_host){};
	}
	gpu_pmu_release(&fecs->pmu);
}

/**
 * gpu_fecs_register() - give a GPU a PMU
 * @host: describes the GPU; it is copied
 *
 * The engine is taken to be down, and to have no contexts.
 *
 * Return: the PMU, or an ERR_PTR().
 */
struct gpu_fecs *gpu_fecs_register(const struct gpu_fecs_host *host)
{
	struct gpu_fecs *fecs;
	struct gpu_pmu *pmu;
	int error = -ENOMEM;

	if (host->records < GPU_FECS_MIN_RECORDS || host->records > GPU_FECS_MAX_RECORDS)
		return ERR_PTR(-EINVAL);
	pmu = gpu_pmu_claim(&fecs_kind, host->dev);
	if (IS_ERR(pmu))
		return ERR_CAST(pmu);

	fecs = to_fecs(pmu);
	fecs->host = *host;
	fecs->clock = (struct fecs_clock){};
	fecs->stats = (struct fecs_stats){};
	fecs->ring = (struct fecs_ring){ .overflows = bitmap_zalloc(host->records, GFP_KERNEL) };
	if (fecs->ring.overflows)
		error = gpu_pmu_publish(pmu);
	if (error) {
		fecs_detach(fecs);
		return ERR_PTR(error);
	}

	fecs_debugfs_create(fecs);
	return fecs;
}
EXPORT_SYMBOL_GPL(gpu_fecs_register);

/**
 * gpu_fecs_unregister() - take a GPU away from its PMU
 * @fecs: the PMU, which the GPU driver must not use again
 *
 * The ring is read for a last time if the engine is up, and the contexts that
 * are left are forgotten. Afterwards no operation is running or will be called,
 * whatever events are open. The firmware may still write to the ring.
 */
void gpu_fecs_unregister(struct gpu_fecs *fecs)
{
	debugfs_remove(fecs->debugfs);
	gpu_fecs_engine_down(fecs);
	gpu_pmu_revoke(&fecs->pmu);
	fecs_detach(fecs);
}
EXPORT_SYMBOL_GPL(gpu_fecs_unregister);

/**
 * gpu_fecs_number() - tell which PMU a GPU has got
 * @fecs: the PMU
 *
 * Return: the N of gpu_ctxsw_N.
 */
unsigned int gpu_fecs_number(const struct gpu_fecs *fecs)
{
	return fecs->pmu.number;
}
EXPORT_SYMBOL_GPL(gpu_fecs_number);

/**
 * gpu_fecs_engine_up() - say that the firmware is running
 * @fecs: the GPU's PMU
 *
 * Call this after each start, resume and reset, before contexts are scheduled.
 */
void gpu_fecs_engine_up(struct gpu_fecs *fecs)
{
	guard(mutex)(&fecs->pmu.mutex);
	fecs->up = true;
	fecs_poll_as_needed(fecs);
}
EXPORT_SYMBOL_GPL(gpu_fecs_engine_up);

static void fecs_engine_stops(struct gpu_fecs *fecs, enum fecs_gap reason)
{
	guard(mutex)(&fecs->pmu.mutex);
	fecs_poll_stop(fecs, reason);
	fecs->up = false;
}

/**
 * gpu_fecs_engine_down() - say that the engine is about to stop or lose power
 * @fecs: the GPU's PMU
 *
 * The ring is read, and then left alone until gpu_fecs_engine_up(). It does
 * no harm to call this for an engine that is down.
 */
void gpu_fecs_engine_down(struct gpu_fecs *fecs)
{
	fecs_engine_stops(fecs, FECS_GAP_POWER);
}
EXPORT_SYMBOL_GPL(gpu_fecs_engine_down);

/**
 * gpu_fecs_engine_hung() - say that the engine is about to be reset
 * @fecs: the GPU's PMU
 *
 * As gpu_fecs_engine_down(), and the reset is charged to the loaded context.
 * No method is sent to the firmware, which cannot answer while the engine hangs.
 */
void gpu_fecs_engine_hung(struct gpu_fecs *fecs)
{
	fecs_engine_stops(fecs, FECS_GAP_RESET);
}
EXPORT_SYMBOL_GPL(gpu_fecs_engine_hung);

/**
 * gpu_fecs_header() - make the words that point a context at the ring
 * @fecs: the GPU's PMU
 * @address: the ring's address as the GPU sees it, in that context
 * @aperture: the kind of address that this is
 * @words: returns what goes at %GPU_FECS_HEADER_OFFSET in the context's image
 *
 * Every context needs them before it is first loaded, whether or not anyone
 * is tracing, as a live image cannot safely be changed.
 */
void gpu_fecs_header(const struct gpu_fecs *fecs, u64 address, enum gpu_fecs_aperture aperture,
		     u32 words[GPU_FECS_HEADER_WORDS])
{
	words[0] = fecs->host.records;
	words[1] = upper_32_bits(address) | FIELD_PREP(HEADER_APERTURE, aperture);
	words[2] = lower_32_bits(address);
}
EXPORT_SYMBOL_GPL(gpu_fecs_header);

/**
 * gpu_fecs_add_context() - say that a context belongs to the current process
 * @fecs: the GPU's PMU
 * @instance: the address of its instance block, as the GPU sees it
 *
 * Return: 0, -ENOMEM, -EINVAL for the first page, or
 * -EBUSY if that address has a context already.
 */
int gpu_fecs_add_context(struct gpu_fecs *fecs, u64 instance)
{
	u32 context = fecs_context_at(instance);
	struct fecs_owner *owner;

	/* In a record, 0 stands for no context. */
	if (!context)
		return -EINVAL;

	guard(mutex)(&fecs->pmu.mutex);
	if (fecs_owner(fecs, context))
		return -EBUSY;
	owner = kzalloc_obj(*owner);
	if (!owner)
		return -ENOMEM;

	owner->context = context;
	owner->pid = get_task_pid(current, PIDTYPE_TGID);
	get_task_comm(owner->comm, current->group_leader);
	hash_add_rcu(fecs->owners, &owner->node, context);
	return 0;
}
EXPORT_SYMBOL_GPL(gpu_fecs_add_context);

static void fecs_forget_owner(struct gpu_pmu *pmu, void *owner)
{
	fecs_account_forget(to_fecs(pmu), owner);
}

/**
 * gpu_fecs_remove_context() - say that a context will not run again
 * @fecs: the GPU's PMU
 * @instance: as for gpu_fecs_add_context()
 *
 * Its records are taken first, so they cannot be charged to the next user of
 * the address. The caller may free the instance block afterwards.
 */
void gpu_fecs_remove_context(struct gpu_fecs *fecs, u64 instance)
{
	struct fecs_owner *owner;

	guard(mutex)(&fecs->pmu.mutex);
	fecs_poll_all(fecs);
	owner = fecs_owner(fecs, fecs_context_at(instance));
	if (!owner)
		return;
	hash_del_rcu(&owner->node);

	/* The call also waits for any holder of the spinlock that has looked the owner up. */
	if (fecs->tracing)
		gpu_pmu_call(&fecs->pmu, fecs_forget_owner, owner);
	fecs_owner_free(owner);
}
EXPORT_SYMBOL_GPL(gpu_fecs_remove_context);
