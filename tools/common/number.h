/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMUKIT_NUMBER_H
#define PMUKIT_NUMBER_H

/* The status for a wrong command line */
#define EXIT_USAGE	2

/* These return the number that an option was given, or exit if it is not within the limits. */
unsigned long long parse_number(const char *option, const char *text, unsigned long long least,
				unsigned long long most);
double parse_decimal(const char *option, const char *text, double least, double most);

#endif
