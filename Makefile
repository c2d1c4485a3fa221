# SPDX-License-Identifier: GPL-2.0
#
# The commands for people. The kernel's build does not use this file.

DRIVERS := $(notdir $(wildcard scripts/demos/*))

# The scripts read these. Unexpanded, a path stays the text that it is.
override DRIVER := $(value DRIVER)
override KERNEL_SRC := $(value KERNEL_SRC)
override QEMU_SRC := $(value QEMU_SRC)
export DRIVER KERNEL_SRC QEMU_SRC

.PHONY: help demo test test-full lint bench update

help:
	@echo 'make demo [DRIVER=name]  build, boot, and show the drivers at work: $(DRIVERS)'
	@echo 'make test                run KUnit and the selftests on every machine'
	@echo 'make test-full           also the peer and debug kernels, and other projects'"'"' tests'
	@echo 'make lint                check style and types'
	@echo 'make bench               measure costs, beside the peer kernel'"'"'s'
	@echo 'make update              forget the downloads, so that Debian'"'"'s newest are used'
	@echo
	@echo 'scripts/vm --help        run your own command in a guest'
	@echo 'scripts/install TREE     put the drivers into your Linux 6.12 tree'
	@echo
	@echo 'KERNEL_SRC=DIR and QEMU_SRC=DIR use your sources in place of Debian'"'"'s.'

demo lint test bench:
	@scripts/$@

test-full:
	@scripts/test --full

update:
	@scripts/build update
