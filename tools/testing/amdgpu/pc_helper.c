// SPDX-License-Identifier: GPL-2.0
/*
 * The other processes of the tests: pc_helper ROLE ADDRESS; see start_helper()
 */
#include <err.h>
#include <signal.h>

#include "client.h"

static _Atomic bool ending;

static void end(int signal)
{
	ending = true;
}

static void be_ready(void)
{
	signal(SIGTERM, end);
	if (write(3, "", 1) != 1)
		exit(1);
}

static void wait_for_the_end(void)
{
	be_ready();
	while (!ending)
		sleep_ns(100 * MS);
}

/* A child keeps the job's file open, and so its address space, after this process has gone. */
static void leave_a_job(__u64 start)
{
	int fd = render_run(start);

	if (!fork()) {
		close(3);
		sleep_ns(2000 * MS);
		_exit(0);
	}
	wait_for_the_end();

	/* Each close of the file waits a second for the job, unless a signal comes. */
	signal(SIGALRM, end);
	ualarm(1000, 1000);
	close(fd);
}

int main(int argc, char **argv)
{
	__u64 start = argc == 3 ? strtoull(argv[2], NULL, 0) : 0;
	const char *role = argv[1];
	struct client client;

	if (!start)
		errx(2, "usage: pc_helper queue|session|toggle|job ADDRESS");
	if (!strcmp(role, "job")) {
		leave_a_job(start);
		return 0;
	}

	client_open(&client);
	client_run(&client, start);
	if (strcmp(role, "queue")) {
		client_create_session(&client);
		client_start(&client);
	}
	if (strcmp(role, "toggle")) {
		wait_for_the_end();
	} else {
		for (be_ready(); !ending; client_start(&client)) {
			sleep_ns(rand() % (2 * TRAP_INTERVAL_NS));
			client_stop(&client);
			sleep_ns(rand() % TRAP_INTERVAL_NS);
		}
	}
	/* amdkfd would do this some time after the exit. It fails if the GPU has been reset. */
	hsaKmtDestroyQueue(client.queue.resource.QueueId);
	return 0;
}
