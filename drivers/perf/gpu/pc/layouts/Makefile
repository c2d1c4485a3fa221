# SPDX-License-Identifier: GPL-2.0
#
# Each generation has a file of its own, because amdgpu's register headers use the same
# names for different values.
ccflags-y := -I$(srctree)/drivers/gpu/drm/amd/include/asic_reg

obj-y += gfx9.o gfx9_4_3.o gfx10_3.o gfx11.o gfx12.o
