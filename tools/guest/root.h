/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ROOT_H
#define ROOT_H

/* Mount the guest's file systems and make them the root. */
void root_enter(void);

/* Load all the modules that came with the kernel. */
void root_load_modules(void);

/* Mount the folder that is @host_path on the host, and go there. */
void root_enter_share(const char *host_path);

/* Copy the kernel's gcov counts to the host. */
void root_save_coverage(void);

#endif
