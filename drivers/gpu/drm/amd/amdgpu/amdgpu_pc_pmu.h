/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Program-counter sampling, for the PMU gpu_pc_N. On a GPU that cannot be
 * sampled, all of this does nothing.
 */
#ifndef __AMDGPU_PC_PMU_H__
#define __AMDGPU_PC_PMU_H__

struct amdgpu_device;
struct gpu_pc_host;

#ifdef CONFIG_AMDGPU_PC_PMU
void amdgpu_pc_pmu_init(struct amdgpu_device *adev);
void amdgpu_pc_pmu_suspend(struct amdgpu_device *adev);
void amdgpu_pc_pmu_fini(struct amdgpu_device *adev);
struct gpu_pc_host *amdgpu_pc_pmu_host(struct amdgpu_device *adev);
#else
static inline void amdgpu_pc_pmu_init(struct amdgpu_device *adev) {}
static inline void amdgpu_pc_pmu_suspend(struct amdgpu_device *adev) {}
static inline void amdgpu_pc_pmu_fini(struct amdgpu_device *adev) {}
#endif

#endif
