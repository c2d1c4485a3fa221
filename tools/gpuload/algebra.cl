// SPDX-License-Identifier: GPL-2.0
/*
 * GPU kernels for gpuload shader. The builtins stand in for get_global_id() and
 * its like, so that no device library is needed.
 */

#define GROUP_SIZE 64
#define GLOBAL_ID (__builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + \
		   __builtin_amdgcn_workitem_id_x())

kernel void matmul(global const float *a, global const float *b, global float *c, uint n)
{
	uint row = GLOBAL_ID / n, column = GLOBAL_ID % n;
	float sum = 0;

#pragma unroll 8
	for (uint i = 0; i < n; i++)
		sum += a[row * n + i] * b[i * n + column];
	c[row * n + column] = sum;
}

kernel void reduce(global const float *in, global float *out, uint n)
{
	float sum = 0;

	for (uint i = GLOBAL_ID; i < n; i += GROUP_SIZE)
		sum += in[i];
	out[GLOBAL_ID] = sum;
}

kernel void saxpy(float a, global const float *x, global float *y)
{
	uint i = GLOBAL_ID;

	y[i] += a * x[i];
}
