/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The terminal of the live view
 */
#ifndef GPUPERF_SCREEN_H
#define GPUPERF_SCREEN_H

#include <stdbool.h>

/* Take the terminal over. It is put back at exit. */
void screen_open(void);
void screen_close(void);
/* Show as much of a text as fits. */
void screen_show(const char *text);
/* Read from standard input, and return whether the user wants to leave. */
bool screen_wants_to_quit(void);

#endif
