# SPDX-License-Identifier: GPL-2.0
"""Our hv_gpci driver beside the stock one, on a hypervisor that does nothing wrong."""

import subprocess
import tempfile
import unittest

from pmukit import TOP

# Each named counter is given as its growth in a microsecond.
SURVEY = r"""
cd /sys/devices/hv_gpci
for file in $(find . -type f ! -name uevent ! -name type ! -path "./power/*"); do
    echo "$file: $(stat -c %a $file) $(cat $file | tr '\n' ' ')"
done
for event in $(cd events; grep -l 'offset=[0-9A-Fx]*$' *); do
    term=$(sed -En 's/^[^,]*(,[a-z_]*=)\?.*/\13/p' events/$event)
    perf stat -a -x, -e hv_gpci/$event$term/ sleep 100 2>&1 | awk -F, -v event=$event '
        { printf "%s: %s\n", event, $1 + 0 ? sprintf("%.1f", $1 * 1000 / $(NF - 3)) : $1 }'
done
"""


def survey(*options):
    output = subprocess.check_output([TOP / "scripts/vm", "ppc64le", "--icount", *options, "--",
                                      "sh", "-ec", SURVEY], text=True)
    return dict(line.split(": ", 1) for line in output.splitlines())


class Peer(unittest.TestCase):
    maxDiff = None

    def compare(self, events, *settings, peer_options=()):
        """Return what the peer has and we lack."""
        options = [word for setting in settings for word in ("--set", f"gpci.{setting}")]
        ours, peer = survey(*options), survey("--peer", *peer_options, *options)
        self.assertEqual({key: ours[key] for key in peer if key in ours},
                         {key: peer[key] for key in peer if key in ours})
        rates = [float(value) for key, value in ours.items() if "/" not in key]
        self.assertEqual(len(rates), events)
        self.assertGreaterEqual(min(rates), 1)
        self.assertIn("./interface/affinity_domain_via_partition", peer)
        return {key: peer[key] for key in peer if key not in ours}

    def test_version_8(self):
        self.assertEqual(self.compare(23), {})

    def test_topology_of_many_pages(self):
        # The stock driver writes a file into one page without a bound, and so corrupts memory
        # unless its pages are larger than these files. Our kernel keeps its 4 KiB pages.
        fragment = self.enterContext(tempfile.NamedTemporaryFile("w"))
        fragment.write("# CONFIG_PPC_4K_PAGES is not set\nCONFIG_PPC_64K_PAGES=y\n")
        fragment.flush()
        self.assertEqual(self.compare(23, "processors=300", "chips=200", "domains=200",
                                      "partitions=150", "vcpus=3", "absent=7",
                                      peer_options=["--config", fragment.name]), {})

    def test_version_6(self):
        # The peer lists two events that this firmware does not have.
        lacking = self.compare(65, "version=6")
        self.assertEqual([value for key, value in lacking.items() if "/" not in key],
                         ["<not supported>"] * 2)
        self.assertEqual(len(lacking), 4)
