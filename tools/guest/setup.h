/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SETUP_H
#define SETUP_H

/*
 * Load the modules that @pattern matches, in any order that satisfies them.
 * Return a line for each that did not load, for the caller to free.
 */
char *setup_modules(const char *pattern);

void setup_limits(void);
void setup_loopback(void);
void setup_cgroups(void);
void setup_libraries(void);
void setup_date(long long nanoseconds);

#endif
