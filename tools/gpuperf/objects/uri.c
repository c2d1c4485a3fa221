// SPDX-License-Identifier: GPL-2.0
/*
 * The names in the link map, whose grammar is in ROCr's hsa_ven_amd_loader.h
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "uri.h"

static bool take_word(const char **text, const char *word)
{
	if (strncmp(*text, word, strlen(word)))
		return false;
	*text += strlen(word);
	return true;
}

static bool take_number(const char **text, uint64_t *number)
{
	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, (char **)text, 0);
	return !errno && *number <= INT64_MAX;
}

static bool take_path(const char **text, char *path)
{
	const char *at = *text;

	while (*at && !strchr("#?", *at)) {
		if (*at != '%') {
			*path++ = *at++;
			continue;
		}
		if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
			return false;
		*path = strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
		if (!*path++)
			return false;
		at += 3;
	}
	*text = at;
	return true;
}

static bool parse_range(struct uri *uri, const char *text)
{
	if (!take_word(&text, "#offset=") && !take_word(&text, "?offset="))
		return false;
	return take_number(&text, &uri->offset) && take_word(&text, "&size=") &&
	       take_number(&text, &uri->size) && uri->size && !*text;
}

bool uri_parse(struct uri *uri, const char *text)
{
	uint64_t pid;

	*uri = (struct uri){};
	/* One that fills the buffer may have been cut short. */
	if (strlen(text) >= MAX_URI - 1)
		return false;
	/* The pid is of no use: it is the process's own, in a namespace that may not be ours. */
	if (take_word(&text, "memory://"))
		return take_number(&text, &pid) && parse_range(uri, text);
	return take_word(&text, "file://") && take_path(&text, uri->path) && *uri->path &&
	       (!*text || parse_range(uri, text));
}
