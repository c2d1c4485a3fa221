/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ROOT_H
#define ROOT_H

/* These end the program if they fail. */
void root_enter(void);
void root_save_coverage(void);
void root_save_symbols(void);

/*
 * Mount the caller's @folder and the other @shares, which end with NULL, and go to
 * the first. Return NULL, or a share that cannot be mounted at its path.
 */
const char *root_enter_shares(const char *folder, char *const shares[]);

#endif
