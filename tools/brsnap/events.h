/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EVENTS_H
#define EVENTS_H

/* Start recording kernel branches on all CPUs, or exit with a message. */
void start_recording(void);
/* Start recording on the CPUs that have come online, or back from a suspend. */
void renew_recording(void);

#endif
