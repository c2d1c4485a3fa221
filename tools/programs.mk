# SPDX-License-Identifier: GPL-2.0
#
# Rules for a folder of programs. Its Makefile includes target.mk, sets these, and
# then includes this:
#
#   PROGRAMS	each built from NAME.c, and any objects added as prerequisites
#   SCRIPTS	installed as they are
#   LIBRARIES	each built from the NAME.pic.o added as prerequisites, for dlopen()
#   DATA		other files to install, built if they are not sources
#   PACKAGE	the folder, under lib/ and share/, for those two
#   MANUALS	manual pages, named NAME.SECTION
#   HEADERS	for users' programs
#   NEEDS_HEADERS, NEEDS_COMMANDS
#		what the build takes beyond C, each as NAME=DEBIAN-PACKAGE
#
# NAME.bpf.c becomes the libbpf skeleton NAME.skel.h.

UAPI := $(TOP)/include/uapi
PREFIX ?= /usr/local
CLANG ?= clang
LLD ?= ld.lld
BPFTOOL ?= $(or $(wildcard /usr/sbin/bpftool),bpftool)
CFLAGS ?= -O2 -g

override CFLAGS += -Wall -Wextra -Wno-unused-parameter -MMD -MP -I$(OUTPUT)
override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
		     -I$(TOP)/tools/common -idirafter $(UAPI) \
		     -idirafter $(TOP)/tools/testing/modules/include

# A BPF target has no headers of its own, so it borrows the C compiler's.
BPF_INCLUDES = $(shell $(CC) $(CPPFLAGS) -v -E - </dev/null 2>&1 | \
		       sed -n '/^.include </,/^End/s|^ \(/.*\)|-idirafter \1|p')

BINARIES := $(addprefix $(OUTPUT)/,$(PROGRAMS))
LIBRARY_FILES := $(addprefix $(OUTPUT)/,$(LIBRARIES))
DATA_FILES := $(foreach name,$(DATA),$(or $(wildcard $(name)),$(OUTPUT)/$(name)))

.DEFAULT_GOAL := all
.PHONY: all install uninstall missing
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BINARIES) $(LIBRARY_FILES) $(DATA_FILES)

# Through the environment, a path stays the text that it is.
install uninstall: export ROOT := $(value DESTDIR)$(value PREFIX)
install: all
	$(if $(PROGRAMS)$(SCRIPTS),install -D -t "$$ROOT"/bin $(BINARIES) $(SCRIPTS))
	$(if $(LIBRARIES),install -D -t "$$ROOT"/lib/$(PACKAGE) $(LIBRARY_FILES))
	$(if $(DATA),install -D -m 644 -t "$$ROOT"/share/$(PACKAGE) $(DATA_FILES))
	$(if $(HEADERS),install -D -m 644 -t "$$ROOT"/include $(HEADERS))
	$(foreach page,$(MANUALS),install -D -m 644 \
		-t "$$ROOT"/share/man/man$(subst .,,$(suffix $(page))) $(page) &&) true

INSTALLED = $(addprefix bin/,$(notdir $(PROGRAMS) $(SCRIPTS))) $(addprefix include/,$(HEADERS)) \
	    $(addprefix lib/$(PACKAGE)/,$(LIBRARIES)) $(addprefix share/$(PACKAGE)/,$(notdir $(DATA))) \
	    $(foreach page,$(MANUALS),share/man/man$(subst .,,$(suffix $(page)))/$(page))

uninstall:
	rm -f $(addprefix "$$ROOT"/,$(INSTALLED))
	$(if $(PACKAGE),rmdir "$$ROOT"/lib/$(PACKAGE) "$$ROOT"/share/$(PACKAGE) 2>/dev/null || true)

# Print the packages that this folder needs and this machine lacks.
missing:
ifneq ($(PROGRAMS),)
	@for need in $(firstword $(CC))=gcc $(NEEDS_COMMANDS); do \
		command -v $${need%=*} >/dev/null || echo $${need#*=}; done
	@for need in stdio.h=libc6-dev $(NEEDS_HEADERS); do \
		$(CC) $(CPPFLAGS) -E -include $${need%=*} - </dev/null >/dev/null 2>&1 || \
		echo $${need#*=}; done
endif

$(BINARIES): $(OUTPUT)/%: $(OUTPUT)/%.o
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LDLIBS)

$(LIBRARY_FILES):
	$(CC) $(LDFLAGS) -shared -o $@ $(filter %.o,$^)

$(OUTPUT)/%.pic.o: %.c $(MAKEFILE_LIST)
	$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC -c -o $@ $<

$(OUTPUT)/%.o: %.c $(MAKEFILE_LIST)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(OUTPUT)/%.o: %.S $(MAKEFILE_LIST)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(OUTPUT)/%.bpf.o: %.bpf.c $(MAKEFILE_LIST)
	$(CLANG) -target bpf -O2 -g -Wall -Werror -MMD -MP $(BPF_INCLUDES) -c -o $@ $<

$(OUTPUT)/%.skel.h: $(OUTPUT)/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(shell mkdir -p $(OUTPUT))
# Make would stop at the dependency file of a source that has moved.
$(foreach name,$(wildcard $(OUTPUT)/*.d), \
	$(if $(wildcard $(filter %.c %.S,$(file <$(name)))),,$(shell rm -f $(name) $(name:.d=.o))))
-include $(shell ls $(OUTPUT)/*.d 2>/dev/null)
