// SPDX-License-Identifier: GPL-2.0
/*
 * Registers amdgpu's GPUs with the PC sampling driver
 *
 * It offers no host traps: the trap handler in amdkfd would pass them to processes
 * that do not expect any.
 */
#include <drm/drm_drv.h>
#include <drm/drm_managed.h>
#include <linux/perf/gpu_pc.h>
#include <linux/pid_namespace.h>
#include <linux/pm_runtime.h>

#include "amdgpu.h"
#include "amdgpu_pc_pmu.h"
#include "amdgpu_reset.h"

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
		pm_runtime_put_autosuspend(pmu->adev->dev);
	mutex_unlock(&pmu->mutex);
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
	return GPU_PC_GRANTED;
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
	struct amdgpu_task_info *info = amdgpu_vm_get_task_info_pasid(to_pc_pmu(host)->adev, pasid);
	pid_t tgid;

	if (!info)
		return NULL;
	tgid = READ_ONCE(info->tgid);
	amdgpu_vm_put_task_info(info);

	guard(rcu)();
	return get_pid(find_pid_ns(tgid, &init_pid_ns));
}

static const struct gpu_pc_host_ops amdgpu_pc_ops = {
	.lock = amdgpu_pc_lock,
	.unlock = amdgpu_pc_unlock,
	.read = amdgpu_pc_read,
	.write = amdgpu_pc_write,
	.owner = amdgpu_pc_owner,
};

/*
 * From 9.4.3 on there are several dies, each with registers of its own. A
 * virtual function reaches its registers through firmware, if at all.
 */
static bool amdgpu_pc_is_supported(struct amdgpu_device *adev)
{
	u32 version = amdgpu_ip_version(adev, GC_HWIP, 0);

	return version >= IP_VERSION(9, 0, 1) && version <= IP_VERSION(9, 4, 2) &&
	       !amdgpu_sriov_vf(adev);
}

static void amdgpu_pc_describe(struct amdgpu_device *adev, struct gpu_pc_host *host)
{
	u32 engines = min_t(u32, adev->gfx.config.max_shader_engines, GPU_PC_MAX_ENGINES);
	u32 arrays = min_t(u32, adev->gfx.config.max_sh_per_se, GPU_PC_MAX_ARRAYS);

	*host = (struct gpu_pc_host) {
		.dev = adev->dev,
		.ops = &amdgpu_pc_ops,
		.bases = {
			[GPU_PC_GC0] = adev->reg_offset[GC_HWIP][0][0],
			[GPU_PC_GC1] = adev->reg_offset[GC_HWIP][0][1],
			[GPU_PC_ATHUB] = adev->reg_offset[ATHUB_HWIP][0][0],
			[GPU_PC_OSSSYS] = adev->reg_offset[OSSSYS_HWIP][0][0],
		},
		.slots = adev->gfx.cu_info.max_waves_per_simd,
		.first_compute_vmid = adev->vm_manager.first_kfd_vmid,
	};

	/* The bitmap has four rows, so engines 4 to 7 are folded into its second column. */
	for (u32 se = 0; se < engines; se++) {
		for (u32 sh = 0; sh < arrays; sh++)
			host->cus[se][sh] = adev->gfx.cu_info.bitmap[0][se % 4][sh + se / 4];
	}
}

/* The GPU works without a PMU, so nothing here can fail its probe. */
void amdgpu_pc_pmu_init(struct amdgpu_device *adev)
{
	struct amdgpu_pc_pmu *pmu;
	int r;

	if (!amdgpu_pc_is_supported(adev))
		return;

	pmu = drmm_kzalloc(adev_to_drm(adev), sizeof(*pmu), GFP_KERNEL);
	if (!pmu)
		return;
	pmu->adev = adev;
	mutex_init(&pmu->mutex);
	amdgpu_pc_describe(adev, &pmu->host);
	adev->pc_pmu = pmu;

	r = gpu_pc_register(&pmu->host);
	if (r)
		dev_warn(adev->dev, "no PC sampling PMU: %pe\n", ERR_PTR(r));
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
