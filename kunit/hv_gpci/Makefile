# SPDX-License-Identifier: GPL-2.0
obj-y += hv_gpci_reply_test.o
