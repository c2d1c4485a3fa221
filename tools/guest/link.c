// SPDX-License-Identifier: GPL-2.0
#include <argz.h>
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "link.h"

/* A request has to fit in one write, and a port takes 32 KiB at a time. */
#define MAX_REQUEST	4096

struct header {
	uint32_t type;
	uint32_t size;
};

bool link_exists(void)
{
	return !access(LINK_SIGN, F_OK);
}

int link_open(enum link_port port)
{
	char pattern[32];

	/* In another virtual machine, the port would be somebody else's. */
	if (!link_exists())
		errx(LINK_NO_EMULATOR, "this works only in a guest of scripts/vm");
	snprintf(pattern, sizeof(pattern), "/dev/vport*p%d", port);

	/* A port appears some time after boot, and admits one user at a time. */
	for (;; usleep(1000)) {
		glob_t found;
		int link;

		if (glob(pattern, 0, NULL, &found))
			continue;
		link = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
		if (link < 0 && errno != EBUSY && errno != ENXIO)
			err(1, "%s", found.gl_pathv[0]);
		globfree(&found);
		if (link >= 0)
			return link;
	}
}

static void send_all(int link, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(link, data, size);

		if (done < 0)
			err(1, "writing to the host");
		data += done;
		size -= done;
	}
}

void link_await_host(void)
{
	usleep(1000);
}

static void receive_all(int link, char *data, size_t size)
{
	while (size) {
		ssize_t done = read(link, data, size);

		if (done < 0)
			err(1, "reading from the host");
		if (!done)
			link_await_host();
		data += done;
		size -= done;
	}
}

void link_send(int link, enum link_type type, const void *data, size_t size)
{
	struct header *message = malloc(sizeof(*message) + size);

	if (!message)
		err(1, "a message to the host");
	*message = (struct header){ htole32(type), htole32(size) };
	if (size)
		memcpy(message + 1, data, size);

	/*
	 * An --icount clock waits for the answer from a request's first write on. If the guest
	 * slept before a second write, it would never wake, and the host would never answer.
	 */
	send_all(link, (char *)message, sizeof(*message) + size);
	free(message);
}

struct link_message link_receive(int link)
{
	struct link_message message;
	struct header header;

	receive_all(link, (char *)&header, sizeof(header));
	message.type = le32toh(header.type);
	message.size = le32toh(header.size);
	message.data = calloc(1, message.size + 1);
	if (!message.data)
		err(1, "a message from the host");
	receive_all(link, message.data, message.size);
	return message;
}

char *link_hwctl(char *const arguments[])
{
	int link = link_open(LINK_PORT_HWCTL);
	struct link_message reply;
	size_t size;
	char *words;

	if (argz_create(arguments, &words, &size))
		errx(1, "out of memory");
	if (size > MAX_REQUEST)
		errx(2, "the arguments can have at most %d bytes", MAX_REQUEST);

	link_send(link, LINK_WORDS, words, size);
	reply = link_receive(link);
	if (reply.type == LINK_ERROR)
		errx(2, "%s", reply.data);

	free(words);
	close(link);
	return reply.data;
}
