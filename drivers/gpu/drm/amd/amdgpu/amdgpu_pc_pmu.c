// SPDX-License-Identifier: GPL-2.0
/*
 * Registers amdgpu's GPUs with the PC sampling driver
 */
#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <linux/perf/gpu_pc.h>
#include <linux/pid.h>
#include <linux/pm_runtime.h>

#include "amdgpu.h"
#include "amdgpu_pc_pmu.h"
#include "amdgpu_reset.h"
#include "kfd_pc_sample.h"
#include "soc15_common.h"

/**
 * struct amdgpu_pc_pmu - a GPU that can be sampled
 * @host: its side of the PMU
 * @adev: the GPU
 * @mutex: held for as long as the PMU has the registers; covers the rest
 * @unplug_index: from drm_dev_enter()
 * @has_pm_reference: false if the device has no runtime PM
 */
struct amdgpu_pc_pmu {
	struct gpu_pc_host host;
	struct amdgpu_device *adev;
	struct mutex mutex;	/* see above */
	int unplug_index;
	bool has_pm_reference;
};

static struct amdgpu_pc_pmu *to_pc_pmu(struct gpu_pc_host *host)
{
	return container_of(host, struct amdgpu_pc_pmu, host);
}

/* Hold off a reset and an unplug, and fail if either is under way. */
static bool amdgpu_pc_enter(struct amdgpu_pc_pmu *pmu)
{
	struct amdgpu_device *adev = pmu->adev;

	if (!down_read_trylock(&adev->reset_domain->sem))
		return false;

	/* Without hardware access every read gives 0, which would look like an idle GPU. */
	if (!adev->in_suspend && !adev->no_hw_access && !amdgpu_in_reset(adev) &&
	    drm_dev_enter(adev_to_drm(adev), &pmu->unplug_index))
		return true;

	up_read(&adev->reset_domain->sem);
	return false;
}

/* The GPU is not marked as busy, so being sampled does not keep it from a runtime suspend. */
static void amdgpu_pc_leave(struct amdgpu_pc_pmu *pmu)
{
	if (pmu->has_pm_reference)
		__pm_runtime_put_autosuspend(pmu->adev->dev);
	mutex_unlock(&pmu->mutex);
}

static void amdgpu_pc_unlock(struct gpu_pc_host *host)
{
	struct amdgpu_pc_pmu *pmu = to_pc_pmu(host);
	struct amdgpu_device *adev = pmu->adev;

	mutex_unlock(&adev->grbm_idx_mutex);
	amdgpu_gfx_off_ctrl(adev, true);
	drm_dev_exit(pmu->unplug_index);
	up_read(&adev->reset_domain->sem);
	amdgpu_pc_leave(pmu);
}

static enum gpu_pc_access amdgpu_pc_lock(struct gpu_pc_host *host)
{
	struct amdgpu_pc_pmu *pmu = to_pc_pmu(host);
	struct amdgpu_device *adev = pmu->adev;
	int active;

	mutex_lock(&pmu->mutex);
	active = pm_runtime_get_if_active(adev->dev);
	pmu->has_pm_reference = active > 0;
	if (!active || !amdgpu_pc_enter(pmu)) {
		amdgpu_pc_leave(pmu);
		return active ? GPU_PC_UNAVAILABLE : GPU_PC_ASLEEP;
	}

	/* The firmware enters GFXOFF by itself and does not report it, so forbid it. */
	amdgpu_gfx_off_ctrl(adev, false);
	mutex_lock(&adev->grbm_idx_mutex);

	/* If the firmware did not accept that, the block may be powered down. */
	if (READ_ONCE(adev->gfx.gfx_off_state)) {
		amdgpu_pc_unlock(host);
		return GPU_PC_UNAVAILABLE;
	}
	return GPU_PC_GRANTED;
}

static u32 amdgpu_pc_read(struct gpu_pc_host *host, u32 offset)
{
	return amdgpu_device_rreg(to_pc_pmu(host)->adev, offset, 0);
}

static void amdgpu_pc_write(struct gpu_pc_host *host, u32 offset, u32 value)
{
	amdgpu_device_wreg(to_pc_pmu(host)->adev, offset, value, 0);
}

/* This knows the address spaces of both compute and graphics. */
static struct pid *amdgpu_pc_owner(struct gpu_pc_host *host, u16 pasid)
{
	return amdgpu_vm_get_owner_pasid(to_pc_pmu(host)->adev, pasid);
}

static const struct gpu_pc_host_ops amdgpu_pc_ops = {
	.lock = amdgpu_pc_lock,
	.unlock = amdgpu_pc_unlock,
	.read = amdgpu_pc_read,
	.write = amdgpu_pc_write,
	.owner = amdgpu_pc_owner,
};

static bool amdgpu_pc_pin_vmids(struct gpu_pc_host *host)
{
	return kfd_pc_sample_pin_vmids(to_pc_pmu(host)->adev->kfd.dev);
}

static void amdgpu_pc_unpin_vmids(struct gpu_pc_host *host)
{
	kfd_pc_sample_unpin_vmids(to_pc_pmu(host)->adev->kfd.dev);
}

static const struct gpu_pc_trap_ops amdgpu_pc_trap_ops = {
	.pin_vmids = amdgpu_pc_pin_vmids,
	.unpin_vmids = amdgpu_pc_unpin_vmids,
};

/* Return an &enum gpu_pc_generation, or -EOPNOTSUPP. */
static int amdgpu_pc_generation(struct amdgpu_device *adev)
{
	/* A virtual function reaches its registers through firmware, if at all. */
	if (amdgpu_sriov_vf(adev))
		return -EOPNOTSUPP;

	switch (amdgpu_ip_version(adev, GC_HWIP, 0)) {
	case IP_VERSION(9, 0, 1) ... IP_VERSION(9, 4, 2):
		return GPU_PC_GFX9;
	case IP_VERSION(9, 4, 3) ... IP_VERSION(9, 5, 0):
		return GPU_PC_GFX9_4_3;
	case IP_VERSION(10, 3, 0) ... IP_VERSION(10, 3, 7):
		return GPU_PC_GFX10_3;
	case IP_VERSION(11, 0, 0) ... IP_VERSION(11, 5, 3):
		return GPU_PC_GFX11;
	case IP_VERSION(12, 0, 0) ... IP_VERSION(12, 0, 1):
		return GPU_PC_GFX12;
	default:
		return -EOPNOTSUPP;
	}
}

static u16 amdgpu_pc_cus(struct amdgpu_device *adev, enum gpu_pc_generation generation, u32 xcc,
			 u32 se, u32 sh)
{
	/* The bitmap has four rows, so engines 4 to 7 are folded into further columns. */
	u32 column = sh + se / 4 * (generation < GPU_PC_GFX10_3 ? 1 : 2);
	u32 cus = adev->gfx.cu_info.bitmap[xcc][se % 4][column];
	u16 processors = 0;

	if (generation < GPU_PC_GFX10_3)
		return cus;

	/* Both units of a workgroup processor are present, or neither. */
	for (u32 i = 0; i < GPU_PC_MAX_CUS; i++)
		processors |= (cus >> 2 * i & 1) << i;
	return processors;
}

static void amdgpu_pc_describe_die(struct amdgpu_device *adev, struct gpu_pc_host *host, u32 xcc)
{
	u32 engines = min_t(u32, adev->gfx.config.max_shader_engines, GPU_PC_MAX_ENGINES);
	u32 arrays = min_t(u32, adev->gfx.config.max_sh_per_se, GPU_PC_MAX_ARRAYS);
	struct gpu_pc_die *die = &host->dies[xcc];
	u32 instance = GET_INST(GC, xcc);

	die->gc_bases[0] = adev->reg_offset[GC_HWIP][instance][0];
	die->gc_bases[1] = adev->reg_offset[GC_HWIP][instance][1];
	/* The IH block of MI300 has four banks of PASIDs for each I/O die, which has two XCCs. */
	die->mapping_bank = 4 * (instance / 2) + 1 + instance % 2;
	for (u32 se = 0; se < engines; se++) {
		for (u32 sh = 0; sh < arrays; sh++)
			die->cus[se][sh] = amdgpu_pc_cus(adev, host->generation, xcc, se, sh);
	}
}

static void amdgpu_pc_describe(struct amdgpu_device *adev, struct gpu_pc_host *host)
{
	u32 dies = host->generation == GPU_PC_GFX9_4_3 ? NUM_XCC(adev->gfx.xcc_mask) : 1;

	static_assert(GPU_PC_MAX_DIES == AMDGPU_MAX_GC_INSTANCES);
	for (u32 xcc = 0; xcc < dies; xcc++)
		amdgpu_pc_describe_die(adev, host, xcc);

	host->dev = adev->dev;
	host->ops = &amdgpu_pc_ops;
	host->ih_base = adev->reg_offset[OSSSYS_HWIP][0][0];
	if (host->generation == GPU_PC_GFX9)
		host->atc_base = adev->reg_offset[ATHUB_HWIP][0][0];
	host->slots = adev->gfx.cu_info.max_waves_per_simd;
	host->first_compute_vmid = adev->vm_manager.first_kfd_vmid;

	if (IS_ENABLED(CONFIG_HSA_AMD_PC_SAMPLING) &&
	    amdgpu_ip_version(adev, GC_HWIP, 0) == IP_VERSION(9, 4, 2))
		host->trap_ops = &amdgpu_pc_trap_ops;
}

/*
 * This is the last step of a probe, because amdgpu undoes nothing when one of the late
 * steps fails. The GPU works without a PMU, so nothing here can fail the probe.
 */
void amdgpu_pc_pmu_init(struct amdgpu_device *adev)
{
	int generation = amdgpu_pc_generation(adev);
	struct amdgpu_pc_pmu *pmu;
	int r;

	/* A GPU that waits for the reset of its XGMI hive has not yet found its units. */
	if (generation < 0 || !adev->gfx.cu_info.number)
		return;

	pmu = drmm_kzalloc(adev_to_drm(adev), sizeof(*pmu), GFP_KERNEL);
	if (!pmu)
		return;
	pmu->adev = adev;
	mutex_init(&pmu->mutex);
	pmu->host.generation = generation;
	amdgpu_pc_describe(adev, &pmu->host);
	/* The device files exist already, so amdkfd may be looking. */
	smp_store_release(&adev->pc_pmu, pmu);

	r = gpu_pc_register(&pmu->host);
	if (r)
		dev_warn(adev->dev, "no PC sampling PMU: %pe\n", ERR_PTR(r));
}

/* Return NULL if the GPU cannot be sampled. The result lasts as long as @adev. */
struct gpu_pc_host *amdgpu_pc_pmu_host(struct amdgpu_device *adev)
{
	/* This pairs with the store in amdgpu_pc_pmu_init(). */
	struct amdgpu_pc_pmu *pmu = smp_load_acquire(&adev->pc_pmu);

	return pmu ? &pmu->host : NULL;
}

/* in_suspend has been set. Wait for the one probe that may not have seen it. */
void amdgpu_pc_pmu_suspend(struct amdgpu_device *adev)
{
	if (!adev->pc_pmu)
		return;

	mutex_lock(&adev->pc_pmu->mutex);
	mutex_unlock(&adev->pc_pmu->mutex);
}

/* This may be called more than once. */
void amdgpu_pc_pmu_fini(struct amdgpu_device *adev)
{
	if (adev->pc_pmu)
		gpu_pc_unregister(&adev->pc_pmu->host);
}
