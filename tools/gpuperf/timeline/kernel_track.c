// SPDX-License-Identifier: GPL-2.0
/*
 * Draws when each kernel had samples. Kernels can run side by side, and Perfetto drops
 * slices of one track that overlap, so a GPU gets as many lanes as it needs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "alloc.h"
#include "kernel_track.h"
#include "lib/text.h"
#include "profile/profile.h"
#include "trace.h"

/* At the default interval, a busy GPU gives some samples at least every 2 ms. */
#define LONGEST_PAUSE_NS 5000000

/* The samples of one kernel of one process, without a longer pause */
struct run {
	int gpu;
	pid_t pid;
	const struct kernel *kernel;
	char comm[COMM_SIZE + 1];
	uint64_t start, end, samples;
};

struct runs {
	/* By their starts */
	struct run **all;
	size_t count;
	/* For each GPU and process, a map of the latest run by its kernel */
	void *latest;
};

/* When each lane of a GPU becomes free */
struct lanes {
	uint64_t *ends;
	size_t count;
};

static void on_sample(const struct profile_sample *sample, void *context)
{
	struct runs *runs = context;
	void **of_process = slot_for(&runs->latest,
				     (uint64_t)sample->gpu << 32 | (uint32_t)sample->pid);
	struct run **latest = (struct run **)slot_for(of_process, (uintptr_t)sample->kernel);

	if (!*latest || sample->time - (*latest)->end > LONGEST_PAUSE_NS) {
		*latest = allocate(sizeof(**latest));
		**latest = (struct run){ .gpu = sample->gpu, .pid = sample->pid,
					 .kernel = sample->kernel, .start = sample->time };
		memcpy((*latest)->comm, sample->comm, COMM_SIZE);
		*APPEND(runs->all, runs->count) = *latest;
	}
	(*latest)->end = sample->time;
	(*latest)->samples++;
}

static struct track take_lane(struct lanes *lanes, const struct run *run, FILE *file)
{
	struct track track = { TRACK_KERNELS, run->gpu, 0 };

	while (track.lane < lanes->count && lanes->ends[track.lane] >= run->start)
		track.lane++;
	if (track.lane == lanes->count) {
		APPEND(lanes->ends, lanes->count);
		trace_name_track(file, track);
	}
	lanes->ends[track.lane] = run->end;
	return track;
}

size_t kernel_track_draw(struct perfdata *data, FILE *file)
{
	void *lanes_by_gpu = NULL;
	struct runs runs = {};

	profile_walk(data, on_sample, &runs);
	for (size_t i = 0; i < runs.count; i++) {
		const struct run *run = runs.all[i];
		struct lanes *lanes = item_for(&lanes_by_gpu, run->gpu, sizeof(*lanes));
		char *kernel = demangled(run->kernel ? run->kernel->name : "unknown code");
		char *process = trace_process_name(run->comm, run->pid);
		char *name = format("%s in %s", kernel, process);
		char *details = format(",\"samples\":%" PRIu64, run->samples);

		trace_slice(file, take_lane(lanes, run, file), run->start, run->end, name, run->pid,
			    details);
		free(details);
		free(name);
		free(process);
		free(kernel);
	}
	return runs.count;
}
