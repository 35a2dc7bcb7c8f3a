import asyncio
import json

RAW = """
const raw = (text) => new Promise((resolve) => {
  let seen = '';
  const socket = require('net').connect(port, '127.0.0.1', () => socket.write(text));
  socket.on('data', (data) => (seen += data)).on('error', (error) => (seen += error.code));
  socket.on('close', () => resolve(seen));
});
"""


async def results(sandbox, box, handler):
    done = await sandbox.run(box, 60, handler)
    assert done.code == 0, done.stderr
    return json.loads(done.stdout)


async def test_bodies_and_headers_pass_both_ways(sandbox, node):
    seen = []

    async def echo(exchange):
        seen.append((exchange.method, exchange.target, exchange.headers["x-one"]))
        body = bytearray()
        await exchange.copy_to(body.extend)
        exchange.respond(201, {"X-Two": "2", "Transfer-Encoding": "identity"})
        await exchange.write(bytes(body))

    script = """
    const body = 'x'.repeat(3e6);
    const reply = await fetch(base + '/a?b=c', {method: 'POST', body, headers: {'X-One': '1'}});
    console.log(JSON.stringify([reply.status, reply.headers.get('x-two'), (await reply.text()) === body]));"""
    assert await results(sandbox, node(script), echo) == [201, "2", True]
    assert seen == [("POST", "/a?b=c", "1")]


async def test_proxy_requests_and_tunnels(sandbox, node):
    seen = []

    async def proxy(exchange):
        seen.append((exchange.method, exchange.target, exchange.headers))
        exchange.respond(403 if "refused" in exchange.target else 200, {})
        if exchange.target == "open.test:443":
            await exchange.write((await exchange.readline()).upper())

    script = r"""console.log(JSON.stringify([
      await raw('GET http://site.test/x HTTP/1.1\r\nHost: site.test\r\nConnection: close, x-hop\r\nX-Hop: 1\r\n\r\n'),
      await raw('CONNECT open.test:443 HTTP/1.1\r\nProxy-Connection: keep-alive\r\n\r\nearly\n'),
      await raw('CONNECT refused.test:443 HTTP/1.1\r\n\r\n'),
    ]));"""
    plain, tunnel, refused = await results(sandbox, node(RAW + script), proxy)
    assert plain.startswith("HTTP/1.1 200 OK")
    assert tunnel == "HTTP/1.1 200 OK\r\n\r\nEARLY\n"
    assert refused == "HTTP/1.1 403 Forbidden\r\n\r\n"
    assert seen[:2] == [("GET", "http://site.test/x", {"host": "site.test"}), ("CONNECT", "open.test:443", {})]


async def test_a_cut_response_is_seen_as_cut(sandbox, node):
    async def handler(exchange):
        if exchange.target == "/silent":
            return
        exchange.respond(200, {})
        await exchange.write(b"part")
        if exchange.target == "/raise":
            raise ValueError("broken")
        if exchange.target != "/whole":
            exchange.abort()

    script = r"""
    const get = (path) => fetch(base + path).then((reply) => reply.text()).catch(() => 'cut');
    const texts = await Promise.all(['/abort', '/raise', '/silent', '/whole'].map(get));
    console.log(JSON.stringify([texts, await raw('GET /abort HTTP/1.1\r\n\r\n')]));"""
    texts, wire = await results(sandbox, node(RAW + script), handler)
    assert texts == ["cut", "cut", "cut", "part"]
    assert wire.endswith("4\r\npart\r\n")


async def test_a_client_that_hangs_up_is_noticed_and_its_body_is_not_whole(sandbox, node):
    outcomes = asyncio.Queue()

    async def handler(exchange):
        exchange.respond(200, {})
        await exchange.write(b"streamed")
        await exchange.gone()
        for attempt in (exchange.copy_to(len), exchange.write(b"late")):
            outcomes.put_nowait((await asyncio.gather(attempt, return_exceptions=True))[0])

    script = r"""
    for (const text of ['GET / HTTP/1.1\r\n\r\n', 'POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf']) {
      const socket = require('net').connect(port, '127.0.0.1', () => socket.write(text));
      await new Promise((resolve) => socket.on('data', (data) => data.includes('streamed') && resolve()));
      socket.destroy();
    }
    process.stdin.resume();"""
    async with sandbox.open(node(script), handler):
        kinds = [type(await outcomes.get()) for _ in range(4)]
    assert kinds == [type(None), ConnectionResetError, ConnectionResetError, ConnectionResetError]


async def test_one_connection_serves_requests_whose_bodies_go_unread(sandbox, node):
    async def handler(exchange):
        exchange.respond(429, {"content-length": "2"})
        await exchange.write(b"no")

    script = """
    const texts = [];
    for (let n = 0; n < 40; n++) {
      texts.push(await (await fetch(base, {method: 'POST', body: 'x'.repeat(n % 10 ? 1 : 2e6)})).text());
    }
    console.log(JSON.stringify(texts));"""
    assert await results(sandbox, node(script), handler) == ["no"] * 40


async def test_handlers_are_bounded_and_cancelled_at_the_end(sandbox, node):
    started, ended = [], []

    async def handler(exchange):
        started.append(exchange)
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            ended.append(exchange)

    script = "for (let n = 0; n < 6; n++) fetch(base).catch(() => console.log('refused'));"
    async with sandbox.open(node(script, exchanges=2), handler) as running:
        assert [await running.stdio.readline() for _ in range(2)] == [b"refused\n"] * 2
    assert len(started) == len(ended) == 2
