/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMUKIT_VERSION_H
#define PMUKIT_VERSION_H

/* The scripts read the version from this line too. */
#define PMUKIT_VERSION "0.2.0"

#endif
