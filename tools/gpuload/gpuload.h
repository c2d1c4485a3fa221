/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPULOAD_H
#define GPULOAD_H

#include "number.h"

/* The commands. Each gets the arguments from its own name on. */
int switch_main(int argc, char **argv);
int shader_main(int argc, char **argv);

#endif
