/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPULOAD_H
#define GPULOAD_H

/* The status for a wrong command line */
#define EXIT_USAGE 2

/* The commands. Each gets the arguments from its own name on. */
int switch_main(int argc, char **argv);
int shader_main(int argc, char **argv);

/* Return the whole number that an option was given, or exit if it is not within the limits. */
unsigned long long parse_number(const char *option, const char *text, unsigned long long least,
				unsigned long long most);

#endif
