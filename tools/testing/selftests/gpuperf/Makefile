# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := announce
SCRIPTS := gpuperf_record.sh
LIBRARIES := liblate.so liblate-stripped.so
endif
PACKAGE := gpuperf-tests

include ../../../programs.mk

$(LIBRARY_FILES): $(OUTPUT)/late_runtime.pic.o
$(OUTPUT)/liblate-stripped.so: override LDFLAGS += -s
