# SPDX-License-Identifier: GPL-2.0
"""One module for each machine that scripts/vm can start."""
