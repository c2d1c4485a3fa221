// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "gpu.h"
#include "link.h"
#include "module.h"

#define PARANOIA "/proc/sys/kernel/perf_event_paranoid"

/* The result lasts until the next call. */
__attribute__((format(printf, 1, 2)))
static const char *path(const char *format, ...)
{
	static char text[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return text;
}

const char *first_line(const char *name)
{
	static char line[256];
	FILE *file = fopen(name, "r");

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", name);
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

void sleep_ns(long long ns)
{
	nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
}

long long raw_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

long long time_to_spin(long instructions)
{
	long long start = now_ns();

	for (long i = 0; i < instructions / 2; i++)
		asm volatile("");
	return now_ns() - start;
}

static void remap_ring(struct event *event, size_t size, int protection)
{
	munmap(event->ring, event->ring_size);
	event->ring_size = size;
	event->ring = mmap(NULL, size, protection, MAP_SHARED, event->fd, 0);
	if (event->ring == MAP_FAILED)
		err(1, "mapping the ring");
}

void overwrite_ring(struct event *event)
{
	remap_ring(event, event->ring_size, PROT_READ);
}

void shrink_ring(struct event *event)
{
	remap_ring(event, 2 * getpagesize(), PROT_READ | PROT_WRITE);
}

struct perf_event_attr counting(__u64 config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = read_number(path("%stype", gpu.pmu)),
		.config = config,
	};
}

struct event open_on_gpu(struct perf_event_attr attr)
{
	return event_open_in(attr, -1, read_number(path("%scpumask", gpu.pmu)), -1);
}

struct event count_for(__u64 config, pid_t pid)
{
	struct perf_event_attr attr = counting(config);

	attr.config1 = pid;
	return open_on_gpu(attr);
}

struct event count(__u64 config)
{
	return count_for(config, 0);
}

int refusal(struct perf_event_attr attr)
{
	return event_errno(attr, -1, 0);
}

int refusal_to_nobody(struct perf_event_attr attr, const char *paranoia)
{
	int status;

	write_text(PARANOIA, paranoia);
	if (!fork())
		_exit(setuid(65534) ?: refusal(attr));
	wait(&status);
	write_text(PARANOIA, "2");
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

const struct sample *next_sample(struct event *event, long long *dropped)
{
	const struct perf_event_header *record;

	while ((record = event_record(event)) && record->type != PERF_RECORD_SAMPLE) {
		const __u64 *body = (const __u64 *)(record + 1);

		if (record->type == PERF_RECORD_LOST_SAMPLES && dropped)
			*dropped += body[0];
		else if (record->type == PERF_RECORD_LOST && dropped)
			*dropped += body[1];
		else if (!dropped)
			errx(1, "unexpected record of type %u", record->type);
	}
	return (const struct sample *)record;
}

static char *undo[16];
static int changes;

void set_key(const char *key, const char *format, ...)
{
	char name[64], text[128];
	va_list arguments;

	snprintf(name, sizeof(name), "%s.%s", gpu.keys, key);
	if (changes == sizeof(undo) / sizeof(*undo) ||
	    asprintf(&undo[changes], "%s=%s", name, hwctl(name)) < 0)
		errx(1, "too many keys");
	*strchr(undo[changes++], '\n') = '\0';

	va_start(arguments, format);
	vsprintf(text + sprintf(text, "%s=", name), format, arguments);
	va_end(arguments);
	hwctl(text);
}

void set_key_later(long long after, long long duration, const char *assignment)
{
	char times[2][24];
	char *words[6] = { "--for", times[0], "--after", times[1], (char *)assignment, NULL };

	sprintf(times[0], "%lld", duration);
	sprintf(times[1], "%lld", after);
	link_hwctl(duration ? words : words + 2);
}

void restore_keys(void)
{
	while (changes)
		hwctl(undo[--changes]);
}

void restore_gpu(void)
{
	restore_keys();
	rebind();
}

static const char *slot(void)
{
	return first_line(path("%sgpu", gpu.pmu));
}

static void tell_driver(const char *file)
{
	const char *name = slot();

	write_text(path("/sys/bus/%s/drivers/%s/%s", gpu.bus ?: "pci", gpu.driver, file), name);
}

/* In Linux 7.3, nouveau's clock scaling goes on polling a Tegra's GPU that has been freed. */
static void stop_clock_scaling(void)
{
	glob_t found;

	if (glob("/sys/class/devfreq/*.gpu/polling_interval", 0, NULL, &found))
		return;
	write_text(found.gl_pathv[0], "0");
	globfree(&found);
}

void unbind(void)
{
	stop_clock_scaling();
	tell_driver("unbind");
}

void bind_again(void)
{
	tell_driver("bind");
}

void rebind(void)
{
	if (read_number(path("%spresent", gpu.pmu)))
		unbind();
	bind_again();
}

void unplug(void)
{
	write_text(path("/sys/bus/pci/devices/%s/remove", slot()), "1");
}

void plug(void)
{
	write_text("/sys/bus/pci/rescan", "1");
}

void fall_off(void)
{
	hwctl(path("%s.vanish=on", gpu.keys));
	unplug();
}

void reappear(void)
{
	hwctl(path("%s.vanish=off", gpu.keys));
	plug();
}

void unload(void)
{
	char name[64], *dash;

	snprintf(name, sizeof(name), "%s", gpu.driver);
	while ((dash = strchr(name, '-')))
		*dash = '_';
	stop_clock_scaling();
	if (syscall(SYS_delete_module, name, O_NONBLOCK))
		err(1, "unloading %s", name);
}

void load(void)
{
	errno = module_load(path("/kernel/modules/%s.ko", gpu.driver));
	if (errno)
		err(1, "loading %s", gpu.driver);
}
