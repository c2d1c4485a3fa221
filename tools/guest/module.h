/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODULE_H
#define MODULE_H

/* Load a module with its parameters from the kernel's command line. Return 0 or an errno. */
int module_load(const char *path);

#endif
