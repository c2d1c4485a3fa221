// SPDX-License-Identifier: GPL-2.0
/*
 * An actor that makes the emulated hardware misbehave, for a while each time
 */
#include <stdio.h>
#include <unistd.h>

#include "link.h"
#include "stress.h"

#define MOST_NS 1500000000

static const struct {
	/* A file that exists with the model */
	const char *sign;
	const char *assignments[16];
} models[] = {
	{ PMUS "armv8*", { "brbe.isb=on", "brbe.delay=on" } },
	{ PMUS "armv7*", { "pmu.muted=on", "pmu.lossy=on", "pmu.secure=on" } },
	{ PMUS "gpu_ctxsw_0", {
		"ctxsw.late=3000000", "ctxsw.bad-at=3", "ctxsw.bad-kind=future",
		"ctxsw.bad-kind=missing", "ctxsw.bad-kind=order", "ctxsw.lose-writes=20",
		"ctxsw.silent=on", "ctxsw.fault=hang", "ctxsw.fault=mailboxes",
		"ctxsw.full=overwrite", "ctxsw.timer=12000000", "ctxsw.lose-reads=1",
		"ctxsw.lose-reads=3", "ctxsw.stale=on" } },
	{ "/dev/qemu-gpu-ctxsw0", {
		"ctxsw.vanish=on", "ctxsw.records=64", "ctxsw.autosleep=on",
		"ctxsw.enable-bit=on" } },
	{ PMUS "gpu_pc_0", {
		"pc.junk=40", "pc.ones=20", "pc.slot-reuse=50", "pc.vmid-reuse=50", "pc.vmids=1",
		"pc.ownerless=50" } },
	{ "/dev/qemu-gpu-pc0", { "pc.graphics=on", "pc.reset=on", "pc.vanish=on" } },
	{ "/dev/kfd", { "pc.override=50", "pc.trap-ns=200000000", "pc.handler-ns=200000000" } },
	{ PMUS "hv_gpci", {
		"gpci.fail=authority", "gpci.fail=hardware", "gpci.fail=parameter",
		"gpci.reply=empty", "gpci.reply=stuck", "gpci.reply=single", "gpci.reply=overcount",
		"gpci.reply=sizeless", "gpci.reply=random", "gpci.reply=random",
		"gpci.privileged=off", "gpci.processors=4096", "gpci.absent=1", "gpci.processor=5",
		"gpci.next-version=6", "gpci.expanded=off" } },
};

void model_step(void)
{
	unsigned int model, ns = 1 + below(MOST_NS) / tempo;
	const char *assignment;
	char duration[16];

	do {
		model = below(ARRAY_SIZE(models));
		assignment = ONE_OF(models[model].assignments);
	} while (!assignment || !exists(models[model].sign));

	sprintf(duration, "%u", ns);
	link_hwctl((char *[]){ "--for", duration, (char *)assignment, NULL });
	tally(MISDEEDS);

	/* A change that began within another would restore the wrong value. */
	usleep(ns / 1000 + 10000);
	nap(500);
}
