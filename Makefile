# SPDX-License-Identifier: GPL-2.0
#
# The commands for people. The kernel's build does not use this file.

DRIVERS := $(notdir $(wildcard scripts/demos/*))
TOOLS := $(addprefix tools/,brsnap gpuload gpuperf include)
SELFTESTS := $(dir $(wildcard tools/testing/selftests/Makefile tools/testing/selftests/*/Makefile))

# The scripts read these. Unexpanded, a path stays the text that it is.
$(foreach name,CONFIG DRIVER DURATION KERNEL_SRC LINUX MACHINE QEMU_SRC SEED, \
	$(eval override export $(name) := $$(value $(name))))

.PHONY: help demo test test-full lint bench stress coverage docs dist deb report update \
	requirements tools install uninstall install-selftests uninstall-selftests

help:
	@echo 'make demo [DRIVER=name]  build, boot, and show the drivers at work: $(DRIVERS)'
	@echo 'make test                run KUnit and the selftests on every machine'
	@echo 'make test-full           also the other kernels, packaging, and other projects'"'"' tests'
	@echo 'make lint                check style and types'
	@echo 'make bench               measure costs, beside the peer kernel'"'"'s'
	@echo 'make stress [SEED=n] [DURATION=seconds]'
	@echo '                         stress the debug kernels, and fuzz the tools'
	@echo 'make coverage            measure how much of the drivers "make test" runs'
	@echo 'make docs                build the manual, in dist/manual/'
	@echo 'make dist                write a source tarball and patch series, in dist/'
	@echo 'make deb [MACHINE=name] [CONFIG=file] [LINUX=7.3]'
	@echo '                         build Debian packages of a kernel and of the tools, in dist/'
	@echo 'make update              forget the downloads, so that Debian'"'"'s newest are used'
	@echo
	@echo 'For this machine, not for a guest:'
	@echo 'make tools               build brsnap, gpuperf and gpuload, in build/'
	@echo 'make install [PREFIX=/usr/local] [DESTDIR=]'
	@echo '                         install them, and their manual pages'
	@echo 'make install-selftests   install the selftests likewise'
	@echo 'make uninstall, make uninstall-selftests'
	@echo '                         remove those again, given the same PREFIX and DESTDIR'
	@echo 'make report              run the selftests on real hardware, and write a report'
	@echo
	@echo 'scripts/vm --help        run your own command in a guest'
	@echo 'scripts/perf report      report on this machine what a guest has recorded'
	@echo 'scripts/install TREE     put the drivers into your Linux 6.12 or 7.3 tree'
	@echo
	@echo 'KERNEL_SRC=DIR and QEMU_SRC=DIR use your sources in place of Debian'"'"'s.'

demo lint test bench stress coverage docs dist deb report:
	@scripts/$@

test-full:
	@scripts/test --full

update:
	@scripts/build update

requirements:
	@missing=$$(for folder in $(TOOLS); do \
		$(MAKE) -s --no-print-directory -C $$folder missing 2>/dev/null; done | sort -u); \
	[ -z "$$missing" ] || { echo "make: the tools need these Debian packages, or their" \
		"equivalents: apt install" $$missing >&2; exit 1; }

tools: requirements
	@for folder in $(TOOLS); do $(MAKE) -C $$folder || exit; done

install: requirements
install uninstall:
	@for folder in $(TOOLS); do $(MAKE) -C $$folder $@ || exit; done

install-selftests: requirements
install-selftests uninstall-selftests:
	@for folder in $(SELFTESTS); do $(MAKE) -C $$folder $(@:-selftests=) || exit; done
