"""The user's own HTTP proxy, from HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY."""

import asyncio
import base64
import urllib.request
from urllib.parse import SplitResult, unquote, urlsplit


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def proxy_for(scheme: str, host: str, port: int) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    chosen = proxies.get(scheme) or proxies.get("all")
    if not chosen or urllib.request.proxy_bypass(authority(host, port)):
        return None
    try:
        proxy = urlsplit(chosen if "://" in chosen else f"http://{chosen}")
        if proxy.scheme == "http" and proxy.hostname and proxy.port != 0:
            return proxy
    except ValueError:
        pass
    raise ConnectionError(f"the proxy that is set for {scheme} is not of the form http://HOST:PORT")


def credentials(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return {"Proxy-Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


async def tunnel(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, proxy: SplitResult, target: str) -> None:
    headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": target, **credentials(proxy)}.items())
    writer.write(f"CONNECT {target} HTTP/1.1\r\n{headers}\r\n".encode())
    try:
        status = (await reader.readuntil(b"\r\n\r\n")).split()[1:2]
    except (asyncio.IncompleteReadError, asyncio.LimitOverrunError) as error:
        raise ConnectionError("the proxy gave no answer") from error
    if status != [b"200"]:
        raise ConnectionError(f"the proxy answered {b''.join(status)[:3].decode(errors='replace')}")
