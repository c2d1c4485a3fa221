/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_WARN_H
#define GPUPERF_WARN_H

/* Warn unless the same text has been printed before. Control characters become '?'. */
void warn_once(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

#endif
