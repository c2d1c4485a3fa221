/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ROOT_H
#define ROOT_H

/* Mount the guest's file systems and make them the root. */
void root_enter(void);

/* Mount the folder that is @host_path on the host, and go there. */
void root_enter_share(const char *host_path);

#endif
