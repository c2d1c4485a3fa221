/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages between the guest and scripts/vm, over virtio serial ports. Each is
 * a type and a length, as 32-bit little-endian numbers, and that much data. The
 * other end is scripts/pmukit/link.py.
 */
#ifndef LINK_H
#define LINK_H

#include <stdbool.h>
#include <stddef.h>

/* Process 1 makes this folder, so that programs can tell that they are in our guest. */
#define LINK_SIGN		"/dev/pmukit"
/* The exit status anywhere else. To kselftest it means a skip. */
#define LINK_NO_EMULATOR	4

enum link_port {
	LINK_PORT_COMMAND = 1,
	/* The host answers every message on these, and an --icount clock waits for that. */
	LINK_PORT_HWCTL = 2,
	LINK_PORT_INPUT = 3,
};

enum link_type {
	LINK_READY = 'R',	/* to the host: send the job, or more input */
	LINK_WORDS = 'W',	/* a job, or hwctl's arguments: strings ending in NUL */
	LINK_INPUT = 'I',	/* to the guest; empty at end of file; a ping if none yet */
	LINK_SIZE = 'S',	/* to the guest: "ROWS COLUMNS" of the terminal */
	LINK_SIGNAL = 'K',	/* to the guest: one byte, a signal for the command */
	LINK_CLOSE = 'C',	/* to the guest: one byte, the type of a stream that nobody reads */
	LINK_OUTPUT = 'O',
	LINK_ERROR = 'E',
	LINK_EXIT = 'X',	/* to the host: one byte of exit status */
	LINK_PING = 'P',	/* a guest that is alive answers with the same */
	LINK_REFUSAL = 'F',	/* to the host: why the job cannot run */
};

struct link_message {
	char type;
	size_t size;
	char *data;		/* for the receiver to free; a NUL follows it */
};

bool link_exists(void);

/* These end the program if they fail. */
int link_open(enum link_port port);
/* After a resume, a port shows a hang-up until the host has answered. Give that some time. */
void link_await_host(void);
void link_send(int link, enum link_type type, const void *data, size_t size);
struct link_message link_receive(int link);

/* Return what hwctl prints for these arguments, which end with NULL. */
char *link_hwctl(char *const arguments[]);

#endif
