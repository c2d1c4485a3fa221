// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one system call that the kernel refuses, for brsnap to explain, and prints its error.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/qemu_gpu_pc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *wanted;
static const int one = 1;

static int tcp(void)
{
	return socket(AF_INET, SOCK_STREAM, 0);
}

static int create_array(int key_size, int entries)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = key_size;
	attr.value_size = 4;
	attr.max_entries = entries;
	return syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr));
}

static int load_empty_program(void)
{
	struct bpf_insn only_exit = { .code = BPF_JMP | BPF_EXIT };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = 1;
	attr.insns = (unsigned long)&only_exit;
	attr.license = (unsigned long)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static int run_on_gpu(unsigned long command, int count)
{
	struct qemu_gpu_pc_range misaligned = { .start = 2, .size = 4, .weight = 1 };
	struct qemu_gpu_pc_work work = { .ranges = (unsigned long)&misaligned, .count = count };

	return ioctl(open("/dev/qemu-gpu-pc0", O_RDWR), command, &work);
}

static long map_file(size_t length, int protection)
{
	return (long)mmap(NULL, length, protection, MAP_SHARED, open("/bin/sh", O_RDONLY), 0);
}

/* This refusal leaves the context failed, so that the same call then gives EBUSY. */
static int create_without_source(void)
{
	return fsconfig(fsopen("overlay", 0), FSCONFIG_CMD_CREATE, NULL, NULL, 0);
}

static const char *full_folder(void)
{
	mkdir("/dev/full-folder", 0700);
	mkdir("/dev/full-folder/inner", 0700);
	return "/dev/full-folder";
}

static int read_empty_pipe(void)
{
	int ends[2];
	char byte;

	return pipe2(ends, O_NONBLOCK) ?: read(ends[0], &byte, 1);
}

static void report(long result)
{
	printf("%s: %s\n", wanted, result == -1 ? strerrorname_np(errno) : "no error");
}

#define CASE(name, call)	(strcmp(wanted, name) ? (void)0 : report(call))

int main(int argc, char **argv)
{
	wanted = argc > 1 ? argv[1] : "";
	CASE("mount_size", mount("none", "/tmp", "tmpfs", 0, "size=12q"));
	CASE("mount_option", mount("none", "/tmp", "tmpfs", 0, "colour=red"));
	CASE("mount_type", mount("none", "/tmp", "nonesuch", 0, NULL));
	CASE("open_folder", open("/tmp", O_WRONLY));
	CASE("open_exclusive", open("/dev/null", O_CREAT | O_EXCL, 0600));
	CASE("open_flags", open("/tmp", O_TMPFILE | O_RDONLY, 0600));
	CASE("socket_length", setsockopt(tcp(), SOL_SOCKET, SO_RCVBUF, &one, 1));
	CASE("socket_segment", setsockopt(tcp(), IPPROTO_TCP, TCP_MAXSEG, &one, sizeof(one)));
	CASE("socket_algorithm", setsockopt(tcp(), IPPROTO_TCP, TCP_CONGESTION, "none", 4));
	CASE("bpf_entries", create_array(4, 0));
	CASE("bpf_key", create_array(8, 1));
	CASE("mmap_length", map_file(0, PROT_READ));
	CASE("mmap_writable", map_file(4096, PROT_WRITE));
	CASE("ioctl_count", run_on_gpu(QEMU_GPU_PC_RUN, 0));
	CASE("ioctl_range", run_on_gpu(QEMU_GPU_PC_RUN, 1));
	CASE("ioctl_command", run_on_gpu(_IO('Q', 0), 0));
	CASE("limit", setrlimit(RLIMIT_NOFILE, &(struct rlimit) { 2, 1 }));
	CASE("spilled", load_empty_program());
	CASE("after_acquire", rmdir(full_folder()));
	CASE("not_a_folder", open("/dev/null/file", O_RDONLY));
	CASE("retried", rename(full_folder(), "/dev/full-folder/inner/itself"));
	CASE("copied", link("/dev/null", "/tmp/null"));
	CASE("return_after_acquire", chdir("/dev/null"));
	CASE("changes_error", create_without_source());
	CASE("would_block", read_empty_pipe());
	return 0;
}
