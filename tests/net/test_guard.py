"""Nothing here connects to the address under test: the resolver and the dialer are the test's own."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.net.addresses import is_public
from dsheval.net.guard import Guard, Refused
from support.registry import Registry

PUBLIC = "93.184.216.34"
LOCAL = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/4",
    "240.0.0.0/4",
]
LOCAL_V6 = [
    "::/96",
    "fc00::/7",
    "fe80::/10",
    "fec0::/10",
    "ff00::/8",
    "2001::/32",
    "2001:db8::/32",
    "64:ff9b:1::/48",
    "100::/64",
]


def within(networks):
    return st.sampled_from(networks).flatmap(lambda network: st.ip_addresses(network=ip_network(network)))


def wrappings(address):
    n = int(address)
    forms = (
        0xFFFF << 32 | n,
        0xFFFF << 48 | n,
        n,
        0x64FF9B << 96 | n,
        0x2002 << 112 | n << 80 | 1,
        0x2600 << 112 | 0x5EFE << 32 | n,
    )
    return [str(IPv6Address(form)) for form in forms] + [f"::ffff:{address}"]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)


@pytest.fixture
def server():
    made = Registry()
    yield made
    made.close()


class Network:
    """Gives each answer in turn, and leads every connection to `port` on loopback."""

    def __init__(self, *answers, port=None, allow=()):
        self.answers, self.port, self.asked, self.dialled = list(answers), port, [], []
        self.guard = Guard(allow, self.resolve, self.dial)

    async def resolve(self, host, port):
        self.asked.append(host)
        if not self.answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return self.answers.pop(0)

    async def dial(self, address, port):
        self.dialled.append((address, port))
        if not self.port:
            raise ConnectionRefusedError
        return await asyncio.open_connection("127.0.0.1", self.port)

    def get(self, url):
        async def get():
            async with self.guard.client(follow_redirects=True) as client:
                return await client.get(url)

        return asyncio.run(get())

    def refuses(self, host, port=443):
        with pytest.raises(Refused):
            asyncio.run(self.guard.dial(host, port))
        return not self.dialled


@given(within(LOCAL))
def test_a_local_address_is_refused_in_every_form(address):
    n = int(address)
    for form in [str(address), *wrappings(address)]:
        assert Network().refuses(form) and Network().refuses(f"[{form}]")
        assert Network([PUBLIC, form]).refuses("site.example")
    for form in (
        str(n),
        hex(n),
        f"0{n:o}",
        f"{n >> 24}.{n & 0xFFFFFF}",
        ".".join(f"0{byte:o}" for byte in address.packed),
        f"{address}.",
    ):
        assert Network([PUBLIC]).refuses(form)


@given(within(LOCAL_V6))
def test_local_ipv6_is_refused(address):
    assert Network().refuses(str(address))


@given(st.ip_addresses())
def test_public_is_never_wider_than_the_standard_library_has_it(address):
    plain = getattr(address, "ipv4_mapped", None) or address
    if is_public(address) and not getattr(address, "sixtofour", None):
        assert plain.is_global and not plain.is_multicast


@pytest.mark.parametrize(
    "text", [PUBLIC, "100.128.0.1", "172.32.0.1", "2606:4700::1111", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]
)
def test_public_addresses_pass(text):
    assert asyncio.run(Network().guard.route("https", text, 443)).targets == (str(ip_address(text)),)


@given(st.text(max_size=30) | st.text("0123456789abcdefx.:[]%@/\r\n ", max_size=20), st.integers(-1, 70000))
def test_whatever_the_host_only_public_addresses_are_dialled(host, port):
    network = Network(["10.0.0.1"])
    with pytest.raises((Refused, OSError)):
        asyncio.run(network.guard.dial(host, port))
    assert all(is_public(ip_address(address)) for address, _ in network.dialled)


@pytest.mark.parametrize(
    "url",
    [
        "ftp://site.example/",
        "http://me:pw@site.example/",
        "http://localhost/",
        "http://db.internal/",
        "http://site.example:0/",
    ],
)
def test_refused_before_any_lookup(url):
    network = Network([PUBLIC])
    with pytest.raises(Refused):
        network.get(url)
    assert network.asked == network.dialled == []


def test_a_name_is_resolved_once_and_that_address_is_dialled(server):
    server.pages["/page"] = b"text"
    network = Network([PUBLIC], ["10.0.0.1"], port=server.server_port)
    assert network.get("http://site.example/page").text == "text"
    assert (network.asked, network.dialled) == (["site.example"], [(PUBLIC, 80)])


@pytest.mark.parametrize("target", ["http://10.0.0.1/", "http://[::ffff:a00:1]/", "/again", "http://me@site.example/"])
def test_each_redirect_is_checked(server, target):
    server.pages["/"] = (302, {"Location": target}, b"")
    network = Network([PUBLIC], ["10.0.0.1"], port=server.server_port)
    with pytest.raises(Refused):
        network.get("http://site.example/")
    assert network.dialled == [(PUBLIC, 80)]


def test_an_allowed_origin_opens_only_itself(server):
    server.pages["/"] = b"local"
    assert Network(port=server.server_port, allow=[server.url]).get(server.url).text == "local"
    assert Network(allow=[server.url]).refuses("127.0.0.1", server.server_port + 1)
    assert Network(allow=[server.url]).refuses("127.0.0.2", server.server_port)


def test_an_unknown_name_is_told_from_a_refusal():
    with pytest.raises(httpx.ConnectError) as caught:
        Network().get("http://site.example/")
    assert isinstance(caught.value.__cause__, socket.gaierror)


def test_the_next_address_is_tried():
    network = Network(["2606:4700::1111", PUBLIC])
    with pytest.raises(ConnectionRefusedError):
        asyncio.run(network.guard.dial("site.example", 443))
    assert [type(ip_address(address)) for address, _ in network.dialled] == [IPv4Address, IPv6Address]


@pytest.mark.parametrize(("answers", "target"), [([[PUBLIC]], PUBLIC), ([], "site.example")])
def test_behind_a_proxy(monkeypatch, answers, target):
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "http://me:p%40ss@proxy.test:3128")
    heads = []

    async def proxy(reader, writer):
        heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 200 OK\r\n\r\nthrough")
        writer.close()

    async def main():
        async with await asyncio.start_server(proxy, "127.0.0.1") as listening:
            network = Network(*answers, *answers, port=listening.sockets[0].getsockname()[1])
            reader, writer = await network.guard.dial("site.example", 443)
            assert await reader.read() == b"through"
            writer.close()
            async with network.guard.client() as client:
                assert (await client.get("http://site.example/a?b")).text == "through"
            assert network.dialled == [("proxy.test", 3128)] * 2

    asyncio.run(main())
    assert heads[0].startswith(f"CONNECT {target}:443 ") and heads[1].startswith(f"GET http://{target}:80/a?b ")
    assert "Host: site.example\r\n" in heads[1]
    assert all("Proxy-Authorization: Basic bWU6cEBzcw==" in head for head in heads)
    assert Network(["10.0.0.1"]).refuses("site.example") and Network().refuses("10.0.0.1")


def test_tls_checks_the_name_not_the_address(tmp_path, monkeypatch, server):
    import ssl
    import subprocess

    from dsheval.net import transport
    from dsheval.sources import conda
    from dsheval.sources.cache import Cache
    from dsheval.sources.wants import PNPM

    openssl = conda.get(PNPM, conda.tool(PNPM, cache := Cache(progress=False)), cache) / "bin/openssl"
    pem = tmp_path / "site.pem"
    subject = ["-subj", "/CN=site.example", "-addext", "subjectAltName=DNS:site.example"]
    subprocess.run(
        [openssl, "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", pem, "-out", pem, *subject],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.pages["/"] = b"secure"
    monkeypatch.setattr(transport, "_tls", lambda: ssl.create_default_context(cafile=pem))
    assert Network([PUBLIC], port=server.server_port).get("https://site.example/").text == "secure"
    with pytest.raises(httpx.ConnectError, match="mismatch"):
        Network([PUBLIC], port=server.server_port).get("https://other.example/")
