// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers on a command line
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>

#include "number.h"

unsigned long long parse_number(const char *option, const char *text, unsigned long long least,
				unsigned long long most)
{
	unsigned long long number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
		errx(EXIT_USAGE, "%s takes a whole number from %llu to %llu, not '%s'", option,
		     least, most, text);
	return number;
}

double parse_decimal(const char *option, const char *text, double least, double most)
{
	char *end;
	double number = strtod(text, &end);

	if (!*text || *end || !(number >= least && number <= most))
		errx(EXIT_USAGE, "%s takes a number from %.15g to %.15g, not '%s'", option, least,
		     most, text);
	return number;
}
