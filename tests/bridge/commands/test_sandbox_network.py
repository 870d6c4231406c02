import asyncio
import socket
import socketserver
import threading
import uuid

import pytest

from tests.support.services import free_port

CALL = """
import socket, sys
target = sys.argv[1]
if target.isdigit():
    line = socket.create_connection(("localhost", int(target)))
else:
    line = socket.socket(socket.AF_UNIX)
    line.connect(target.replace("@", "\\0"))
print(line.recv(20).decode())
"""
SERVE = """
import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("up", "w").close()
while True:
    server.accept()[0].send(b"from inside")
"""


class Greeter(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"from outside")


@pytest.fixture
def serve(desk):
    desk.write("call.py", CALL)
    desk.write("serve.py", SERVE)
    servers = []

    def start(path=None):
        kind = socketserver.UnixStreamServer if path else socketserver.TCPServer
        servers.append(server := kind(path or ("127.0.0.1", 0), Greeter))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return server.server_address[1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def call(desk, target, *needs):
    return desk.run(f"python -S call.py {target}", needs=list(needs))


def start_inside(desk, port, *needs):
    desk.run(f"python -S serve.py {port}", background=True, needs=list(needs))
    desk.wait(desk.until(desk.path("up").exists))


def test_a_server_of_the_machine_needs_its_port_or_the_network(desk, serve):
    port, other = serve(), serve()
    assert 'needs=["port:N"]' in call(desk, port)
    assert "from outside" in call(desk, port, f"port:{port}")
    assert "refused" in call(desk, other, f"port:{port}")
    assert "refused" in call(desk, port)
    assert "from outside" in call(desk, other, "network")


def test_a_port_grant_brings_no_other_interface(desk, serve):
    assert desk.ok("tail -n +3 /proc/net/dev | cut -d: -f1", needs=[f"port:{serve()}"]).split() == ["lo"]


@pytest.mark.parametrize("needs", [[], ["network"]])
def test_unix_sockets_are_out_of_reach(desk, serve, needs):
    path = str(desk.home / "s")
    serve(path)
    assert "from outside" in call(desk, path, "unsandboxed")
    assert "from outside" not in call(desk, path, *needs)


def test_abstract_sockets_are_out_of_reach(desk, serve):
    name = uuid.uuid4().hex
    serve(f"\0{name}")
    assert "from outside" in call(desk, f"@{name}", "unsandboxed")
    assert "refused" in call(desk, f"@{name}")
    if "Operation not permitted" not in call(desk, f"@{name}", "network"):
        pytest.skip("only Landlock in Linux 6.12 and later keeps them from a command with the network")


def test_later_commands_reach_a_background_server_and_the_machine_does_not(desk, serve):
    start_inside(desk, port := free_port())
    assert "from inside" in call(desk, port)
    assert "from inside" in call(desk, port, f"port:{port}")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    desk.output(1, stop=True)
    assert "refused" in call(desk, port)


def test_a_granted_port_opens_a_background_server_to_the_person(desk, serve):
    port = free_port()
    start_inside(desk, port, f"port:{port}")

    def greeting():
        with socket.socket() as line:
            return line.connect_ex(("127.0.0.1", port)) == 0 and line.recv(20)

    async def visit():
        while not (text := await asyncio.to_thread(greeting)):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return text

    assert desk.wait(asyncio.wait_for(visit(), 60)) == b"from inside"


def test_a_background_commands_port_is_not_open_to_other_commands(desk, serve):
    port = serve()
    command = f"until [ -e go ]; do sleep 0.02; done; python -S call.py {port} > a; mv a got; sleep 600"
    desk.run(command, background=True, needs=[f"port:{port}"])
    assert "from outside" not in call(desk, port)
    desk.ok("touch go; until [ -e got ]; do sleep 0.02; done")
    assert desk.path("got").read_text() == "from outside\n"
