// SPDX-License-Identifier: GPL-2.0
/*
 * The ring and its indices in the format of NVIDIA's nvgpu driver, and statistics
 *
 * Reading these takes nothing from the ring, and does not wake the GPU.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "fecs.h"

/*
 * Readers get EAGAIN while the engine is down. A show function cannot return that, because
 * seq_file would then repeat a seek for as long as it lasts.
 */
static ssize_t fecs_file_read(struct file *file, char __user *buffer, size_t size, loff_t *offset)
{
	ssize_t result = seq_read(file, buffer, size, offset);

	return result == -EHOSTDOWN ? -EAGAIN : result;
}

static loff_t fecs_file_seek(struct file *file, loff_t offset, int whence)
{
	loff_t result = seq_lseek(file, offset, whence);

	return result == -EHOSTDOWN ? -EAGAIN : result;
}

static void *fecs_ring_seq_start(struct seq_file *file, loff_t *position)
{
	struct gpu_fecs *fecs = file->private;

	return *position < fecs->host.records ? position : NULL;
}

static void *fecs_ring_seq_next(struct seq_file *file, void *item, loff_t *position)
{
	++*position;
	return fecs_ring_seq_start(file, position);
}

static void fecs_ring_seq_stop(struct seq_file *file, void *item)
{
}

static int fecs_ring_seq_show(struct seq_file *file, void *item)
{
	struct gpu_fecs *fecs = file->private;
	u32 slot = *(loff_t *)item;
	struct fecs_record record;

	scoped_guard(mutex, &fecs->pmu.mutex) {
		if (!fecs->up)
			return -EHOSTDOWN;
		fecs_ring_peek(fecs, slot, &record);
	}

	/* nvgpu prints a kernel address in the brackets. This prints the offset in the ring. */
	seq_printf(file, "record #%u (%016zx)\n", slot, slot * sizeof(record));
	seq_printf(file, "\tmagic_lo=%08x\n", le32_to_cpu(record.magic_lo));
	seq_printf(file, "\tmagic_hi=%08x\n", le32_to_cpu(record.magic_hi));
	if (le32_to_cpu(record.magic_hi) != FECS_MAGIC)
		return 0;

	seq_printf(file, "\tcontext_ptr=%08x\n", le32_to_cpu(record.prev));
	seq_printf(file, "\tcontext_id=%08x\n", le32_to_cpu(record.prev_id));
	seq_printf(file, "\tnew_context_ptr=%08x\n", le32_to_cpu(record.next));
	seq_printf(file, "\tnew_context_id=%08x\n", le32_to_cpu(record.next_id));
	for (int i = 0; i < FECS_STAMPS; i++) {
		u64 stamp = le64_to_cpu(record.stamps[i]);

		if (FIELD_GET(FECS_STAMP_TAG, stamp) != FECS_TAG_INVALID)
			seq_printf(file, "\ttag=%02llx timestamp=%012llx\n",
				   FIELD_GET(FECS_STAMP_TAG, stamp),
				   FIELD_GET(FECS_STAMP_TIME, stamp) << FECS_STAMP_SHIFT);
	}
	return 0;
}

static const struct seq_operations fecs_ring_sops = {
	.start	= fecs_ring_seq_start,
	.next	= fecs_ring_seq_next,
	.stop	= fecs_ring_seq_stop,
	.show	= fecs_ring_seq_show,
};

static int fecs_ring_open(struct inode *inode, struct file *file)
{
	int error = seq_open(file, &fecs_ring_sops);

	if (!error)
		((struct seq_file *)file->private_data)->private = inode->i_private;
	return error;
}

static const struct file_operations fecs_ring_fops = {
	.open		= fecs_ring_open,
	.read		= fecs_file_read,
	.llseek		= fecs_file_seek,
	.release	= seq_release,
};

static int fecs_mailbox_show(struct seq_file *file, unsigned int number)
{
	struct gpu_fecs *fecs = file->private;

	guard(mutex)(&fecs->pmu.mutex);
	if (!fecs->up)
		return -EHOSTDOWN;
	seq_printf(file, "%u\n", fecs_ring_mailbox(fecs, number));
	return 0;
}

static int fecs_write_index_show(struct seq_file *file, void *unused)
{
	return fecs_mailbox_show(file, 0);
}

static int fecs_read_index_show(struct seq_file *file, void *unused)
{
	return fecs_mailbox_show(file, 1);
}

static int fecs_write_index_open(struct inode *inode, struct file *file)
{
	return single_open(file, fecs_write_index_show, inode->i_private);
}

static int fecs_read_index_open(struct inode *inode, struct file *file)
{
	return single_open(file, fecs_read_index_show, inode->i_private);
}

static const struct file_operations fecs_write_index_fops = {
	.open		= fecs_write_index_open,
	.read		= fecs_file_read,
	.llseek		= fecs_file_seek,
	.release	= single_release,
};

static const struct file_operations fecs_read_index_fops = {
	.open		= fecs_read_index_open,
	.read		= fecs_file_read,
	.llseek		= fecs_file_seek,
	.release	= single_release,
};

struct snapshot {
	struct fecs_stats stats;
	u64 rate;
};

static void fecs_take_snapshot(struct gpu_pmu *pmu, void *snapshot)
{
	*(struct snapshot *)snapshot = (struct snapshot){
		.stats = to_fecs(pmu)->stats,
		.rate = to_fecs(pmu)->clock.rate,
	};
}

static int fecs_stats_show(struct seq_file *file, void *unused)
{
	struct gpu_fecs *fecs = file->private;
	struct fecs_owner *owner;
	unsigned int bucket;
	struct snapshot now;

	guard(mutex)(&fecs->pmu.mutex);
	gpu_pmu_call(&fecs->pmu, fecs_take_snapshot, &now);

	seq_printf(file, "state %s\n", fecs_state(fecs));
	seq_printf(file, "ring_size %u\n", fecs->host.records);
	seq_printf(file, "records %llu\n", now.stats.records);
	seq_printf(file, "invalid %llu\n", now.stats.invalid);
	seq_printf(file, "lost %llu\n", now.stats.lost);
	seq_printf(file, "resets %llu\n", now.stats.resets);
	seq_printf(file, "ownerless %llu\n", now.stats.ownerless);
	seq_printf(file, "unknown_tags %llu\n", now.stats.unknown_tags);
	seq_printf(file, "lost_writes %llu\n", now.stats.lost_writes);
	seq_printf(file, "timeouts %llu\n", now.stats.timeouts);
	seq_printf(file, "polls %llu\n", now.stats.polls);
	seq_printf(file, "poll_interval_ns %llu\n", fecs->tracing ? fecs->interval : 0);
	seq_printf(file, "ns_per_ptimer_second %llu\n",
		   mul_u64_u32_shr(now.rate, NSEC_PER_SEC, FECS_RATE_SHIFT));

	hash_for_each(fecs->owners, bucket, owner, node) {
		seq_printf(file, "context %08x pid %d comm ", owner->context, pid_vnr(owner->pid));
		seq_escape_str(file, owner->comm, ESCAPE_SPACE | ESCAPE_SPECIAL, "\n\\");
		seq_putc(file, '\n');
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fecs_stats);

void fecs_debugfs_create(struct gpu_fecs *fecs)
{
	fecs->debugfs = debugfs_create_dir(fecs->pmu.pmu.name, NULL);
	debugfs_create_file("ctxsw_trace_ring", 0400, fecs->debugfs, fecs, &fecs_ring_fops);
	debugfs_create_file("ctxsw_trace_read", 0400, fecs->debugfs, fecs, &fecs_read_index_fops);
	debugfs_create_file("ctxsw_trace_write", 0400, fecs->debugfs, fecs, &fecs_write_index_fops);
	debugfs_create_file("ctxsw_trace_stats", 0400, fecs->debugfs, fecs, &fecs_stats_fops);
}
