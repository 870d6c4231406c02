"""A provider that is reached only through a proxy, with a certificate from the company's own authority."""

import asyncio
import contextlib
import os
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from tests.support.gateway import Gateway, add_model, add_provider, code_of
from tests.support.provider import Reply

HOST = "provider.invalid"


@pytest.fixture
def network(provider, tmp_path):
    """The proxy ends the tunnel's TLS itself, and passes the bytes to the scripted provider."""
    authority, tunnels = trustme.CA(), []
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert(HOST).configure_cert(tls := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH))

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        tunnels.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with contextlib.suppress(OSError):
            await writer.start_tls(tls)
            back, onward = await asyncio.open_connection("127.0.0.1", provider.url.rpartition(":")[2])
            await asyncio.gather(pipe(reader, onward), pipe(back, writer))

    server = provider.run(asyncio.start_server(tunnel, "127.0.0.1", 0))
    proxy = f"http://staff:password@127.0.0.1:{server.sockets[0].getsockname()[1]}"
    env = {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}
    yield env, {"SSL_CERT_FILE": str(tmp_path / "authority.pem")}, tunnels
    server.get_loop().call_soon_threadsafe(server.close)


def test_the_gateway(network, live_db, provider, tmp_path):
    proxied, trusting, tunnels = network
    model = add_model(provider=add_provider(urls={"chat": f"https://{HOST}/v1"}))
    provider.default = Reply("Hi")
    with Gateway(tmp_path / "log", **proxied) as wary:
        assert code_of(wary.account(models=[model]).call(model=model)) == "provider_unreachable"
    with Gateway(tmp_path / "log", **proxied, **trusting) as gateway:
        account = gateway.account(models=[model, "chat"])
        assert account.call(model=model, stream=True).text.endswith("[DONE]\n\n")
        assert account.call().is_success  # Loopback goes direct.
    assert [request.split()[1] for request in tunnels] == [f"{HOST}:443"] * 2
    assert "Proxy-Authorization: Basic" in tunnels[1]


@pytest.mark.parametrize("format", ["chat", "gemini"])
def test_the_bridge(network, provider, tmp_path, format):
    proxied, trusting, tunnels = network
    (tmp_path / "project").mkdir()
    (tmp_path / "home").mkdir()
    url = f"https://{HOST}" + ("/v1" if format == "chat" else "")
    (tmp_path / "home/config.toml").write_text(f'[providers.own]\nbase_url = "{url}"\nformat = "{format}"')
    provider.script(Reply("Through the proxy"))
    done = subprocess.run(
        [Path(sys.executable).with_name("tollbridge"), "run", "--model", "own/m", "Hello"],
        env={"TOLLBRIDGE_HOME": tmp_path / "home", "PATH": os.environ["PATH"]} | proxied | trusting,
        cwd=tmp_path / "project",
        input="",
        capture_output=True,
        text=True,
    )
    assert (done.stdout.strip(), len(tunnels)) == ("Through the proxy", 1), done.stderr
