"""A private loopback network that sandboxed commands share on Linux, with doors for granted ports.

A small process keeps the network namespace alive and hands out sockets made in it. Such a socket
stays in that network wherever it is used, so the bridge can carry connections across.
"""

import asyncio
import contextlib
import functools
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.workspace.process import Process
from tollbridge.workspace.programs import find_program

KEEPER = """
import os, socket
line = socket.socket(fileno=0)
line.send(os.getpid().to_bytes(4, "big"))
while family := line.recv(1):
    try:
        with socket.socket(family[0]) as made:
            socket.send_fds(line, [b"."], [made.fileno()])
    except OSError:
        line.send(b".")
"""
LOOPBACK = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))
LISTENING = "0A"
Maker = Callable[[socket.AddressFamily], socket.socket]


class Network:
    def __init__(self, bwrap: str, workspace: Path) -> None:
        nsenter = find_program("nsenter", workspace)
        if not nsenter:
            message = "Ports and background commands need nsenter, from the util-linux package."
            raise ToolError("sandbox_failed", message)
        self._line, theirs = socket.socketpair()
        with theirs:
            alone = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]
            self._keeper = subprocess.Popen(
                [bwrap, *alone, sys.executable, "-ISc", KEEPER],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        self._pid = int.from_bytes(self._line.recv(4))
        if not self._pid:
            self._line.close()
            problem = self._keeper.communicate()[1].decode(errors="replace").strip()
            raise ToolError("sandbox_failed", f"The sandbox's network did not start: {problem}")
        self.entrance = [nsenter, f"--target={self._pid}", "--user", "--net", "--preserve-credentials", "--"]
        self.members: dict[Process, frozenset[int]] = {}  # with the ports that each was granted
        self._doors: dict[int, asyncio.Task[None]] = {}

    async def join(self, process: Process, ports: frozenset[int]) -> None:
        self.members[process] = ports
        for port in ports - self._doors.keys():
            self._doors[port] = asyncio.create_task(self._door(port))
        await asyncio.sleep(0)  # a door listens before it first waits

    async def leave(self, process: Process) -> None:
        self.members.pop(process, None)
        unused = self._doors.keys() - {port for ports in self.members.values() for port in ports}
        doors = [self._doors.pop(port) for port in unused]
        for door in doors:
            door.cancel()
        await asyncio.gather(*doors, return_exceptions=True)

    def close(self) -> None:
        self._line.close()
        self._keeper.kill()
        self._keeper.communicate()

    def _inner_socket(self, family: socket.AddressFamily) -> socket.socket:
        self._line.send(bytes([family]))
        _, descriptors, _, _ = socket.recv_fds(self._line, 1, 1)
        if not descriptors:
            raise OSError("the sandbox's network has no such socket")
        return socket.socket(fileno=descriptors[0])

    async def _door(self, port: int) -> None:
        """Opens toward whichever side serves the port, and so never takes it from a server."""
        while (outside := _serves("self", port)) == _serves(self._pid, port):  # noqa: ASYNC110 (no event)
            await asyncio.sleep(0.2)
        near, far = (self._inner_socket, socket.socket) if outside else (socket.socket, self._inner_socket)
        admits = functools.partial(self._granted, port) if outside else lambda _: True
        with contextlib.ExitStack() as stack:
            listeners = []
            for family, address in LOOPBACK:
                with contextlib.suppress(OSError):  # a machine may have no IPv6
                    listener = stack.enter_context(near(family))
                    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    listener.bind((address, port))
                    listener.listen(128)
                    listener.setblocking(False)
                    listeners.append(listener)
            async with asyncio.TaskGroup() as tasks:
                for listener in listeners:
                    tasks.create_task(_accept(listener, far, admits, tasks))

    def _granted(self, port: int, caller_port: int) -> bool:
        """One command's grant must not open the port to the others in this network."""
        granted = [process for process, ports in self.members.items() if port in ports]
        if len(granted) == len(self.members):
            return True
        callers = {
            f"socket:[{inode}]"
            for local, remote, _, inode in _connections(self._pid)
            if (local, remote) == (caller_port, port)
        }
        return any(name in callers for owner in granted for p in owner.family() for name in _open_in(p.pid))


async def _accept(
    listener: socket.socket, far: Maker, admits: Callable[[int], bool], tasks: asyncio.TaskGroup
) -> None:
    while True:
        try:
            caller, address = await asyncio.get_running_loop().sock_accept(listener)
        except OSError:  # out of descriptors, until some connections end
            await asyncio.sleep(0.1)
            continue
        if admits(address[1]):
            tasks.create_task(_carry(caller, far, listener.getsockname()[1]))
        else:
            caller.close()


async def _carry(caller: socket.socket, far: Maker, port: int) -> None:
    with caller:
        for family, address in LOOPBACK:
            with contextlib.suppress(OSError), far(family) as server:
                server.setblocking(False)
                await asyncio.get_running_loop().sock_connect(server, (address, port))
                await asyncio.gather(_pump(caller, server), _pump(server, caller))
                return


async def _pump(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := await loop.sock_recv(source, 65536):
            await loop.sock_sendall(sink, data)
            await asyncio.sleep(0)  # neither call yields while data keeps coming
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _connections(pid: int | str) -> Iterator[tuple[int, int, str, str]]:
    """The local port, remote port, state and inode of each TCP socket in a process's network."""
    for table in Path(f"/proc/{pid}/net").glob("tcp*"):
        for row in map(str.split, table.read_text().splitlines()[1:]):
            yield int(row[1][-4:], 16), int(row[2][-4:], 16), row[3], row[9]


def _serves(pid: int | str, port: int) -> bool:
    return any((local, state) == (port, LISTENING) for local, _, state, _ in _connections(pid))


def _open_in(pid: int) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                yield str(descriptor.readlink())
