// SPDX-License-Identifier: GPL-2.0
/*
 * A second code object for gpuload shader, with other kernels than algebra.cl
 */

#define GROUP_SIZE 64
#define GLOBAL_ID (__builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + \
		   __builtin_amdgcn_workitem_id_x())

kernel void blur(global const float *in, global float *out, int width)
{
	int centre = GLOBAL_ID;
	float sum = 0;

	for (int y = -1; y <= 1; y++)
		for (int x = -1; x <= 1; x++)
			sum += in[centre + y * width + x];
	out[centre] = sum / 9;
}

static float square(float x)
{
	return x * x;
}

static float gradient(local const float *tile, uint i, uint step)
{
	return square(tile[(i + step) % GROUP_SIZE] - tile[(i - step) % GROUP_SIZE]);
}

static float soft_limit(float x)
{
	return x / (1 + __builtin_fabsf(x));
}

/* The compiler inlines those three. */
kernel void edges(global const float *in, global float *out)
{
	uint i = __builtin_amdgcn_workitem_id_x();
	local float tile[GROUP_SIZE];

	tile[i] = in[GLOBAL_ID];
	__builtin_amdgcn_s_barrier();
	out[GLOBAL_ID] = soft_limit(gradient(tile, i, 1) + gradient(tile, i, 8));
}

kernel void threshold(global float *pixels, float level)
{
	uint i = GLOBAL_ID;

	pixels[i] = pixels[i] > level;
}
