/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_H
#define GPUPERF_H

#include "number.h"

/* As with env(1): the status for our own failure, where another command's is passed on */
#define EXIT_OWN_FAULT	125

/* The commands. Each gets the arguments from its own name on. */
int record_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int flamegraph_main(int argc, char **argv);
int top_main(int argc, char **argv);
int timeline_main(int argc, char **argv);

#endif
