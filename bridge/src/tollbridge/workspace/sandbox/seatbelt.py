"""A layout as a Seatbelt profile for macOS, where a later rule beats an earlier one."""

import contextlib
import json
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

import psutil

from tollbridge.workspace.sandbox.layout import Access, Layout

# No service that holds secrets or starts programs is listed: the keychain, the pasteboard, Launch Services.
BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-read*)
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"
  "com.apple.system.notification_center" "com.apple.bsd.dirhelper" "com.apple.FSEvents"))
(allow system-socket)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
NETWORK = """\
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.networkd"
  "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))"""
VERBS = {
    Access.READ: "(allow file-read* {0})\n(deny file-write* {0})",
    Access.WRITE: "(allow file-read* file-write* {0})",
    # Without mounts a file cannot be made empty. With its size and time visible, Git sees no change.
    Access.HIDE: "(deny file-read-data file-read-xattr file-write* {0})",
}


def profile(layout: Layout, temp: Path, network: bool, closed_ports: Collection[int]) -> str:
    lines = [BASE, f"(allow network-bind network-outbound (subpath {_quoted(temp)}))"]
    lines += [VERBS[rule.access].format(f"(subpath {_quoted(path)})") for path, rule in layout.in_order()]
    lines += [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in layout.pinned()]
    if network:
        return "\n".join([*lines, NETWORK])
    lines += [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in sorted(closed_ports)]
    return "\n".join(lines)


def ports_of_others(ours: Collection[psutil.Process]) -> set[int]:
    """macOS has one loopback for all. A test may use it, but for the ports that are already served."""
    table = subprocess.run(["/usr/sbin/netstat", "-anp", "tcp"], capture_output=True, text=True, env={})
    if table.returncode:
        raise OSError(f"the machine's ports cannot be listed: {table.stderr.strip()}")
    ports = set(map(int, re.findall(r"\.(\d+)\s+\S+\s+LISTEN", table.stdout)))
    for process in ours:
        with contextlib.suppress(psutil.Error):
            ports -= {connection.laddr[1] for connection in process.net_connections("tcp")}
    return ports


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
