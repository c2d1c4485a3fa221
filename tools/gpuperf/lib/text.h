/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Text that comes from other processes, and from the command line
 */
#ifndef GPUPERF_TEXT_H
#define GPUPERF_TEXT_H

/* Replace each control character with '?', in place. Other bytes stay, whatever the locale. */
char *printable(char *text);
/* Return a function's name as its source has it, without parameters, to be freed. */
char *demangled(const char *name);
char *demangled_with_parameters(const char *name);

/* Print a usage text, and exit: with success if getopt() gave 'h'. */
_Noreturn void exit_with_usage(const char *usage, int option);
/* Exit if there is an argument at @index. */
void refuse_arguments(char **argv, int index, int argc);

/* Return the number in a file, or -1. This frees @path. */
long read_number(char *path);

#endif
