/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EVENTS_H
#define EVENTS_H

/* Have the CPUs record kernel branches until we exit, or exit now and say why not. */
void start_recording(void);
/* Have those record that have come online since, or back from a suspend. */
void renew_recording(void);

#endif
