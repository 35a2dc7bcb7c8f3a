"""Which addresses are public. The tables are spelt out because `is_global` differs between Python versions."""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

Address = IPv4Address | IPv6Address

_SPECIAL_V4 = tuple(
    map(
        IPv4Network,
        (
            "0.0.0.0/8",
            "10.0.0.0/8",
            "100.64.0.0/10",
            "127.0.0.0/8",
            "168.63.129.16/32",  # Azure's host agent, in otherwise public space.
            "169.254.0.0/16",
            "172.16.0.0/12",
            "192.0.0.0/24",
            "192.0.2.0/24",
            "192.88.99.0/24",
            "192.168.0.0/16",
            "198.18.0.0/15",
            "198.51.100.0/24",
            "203.0.113.0/24",
            "224.0.0.0/3",
        ),
    )
)
_UNICAST_V6 = IPv6Network("2000::/3")
_SPECIAL_V6 = tuple(map(IPv6Network, ("2001::/23", "2001:db8::/32", "3fff::/20")))  # The first holds Teredo.
_ENDING_IN_V4 = tuple(map(IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96")))
_ISATAP = (0x00005EFE, 0x02005EFE)


def is_public(address: Address) -> bool:
    """Global unicast, and so is any IPv4 address that it carries."""
    if isinstance(address, IPv4Address):
        return not any(address in network for network in _SPECIAL_V4)
    if address.scope_id:
        return False
    last = IPv4Address(int(address) & 0xFFFFFFFF)
    if any(address in network for network in _ENDING_IN_V4):
        return is_public(last)
    if int(address) >> 32 & 0xFFFFFFFF in _ISATAP and not is_public(last):
        return False
    if address.sixtofour:
        return is_public(address.sixtofour)
    return address in _UNICAST_V6 and not any(address in network for network in _SPECIAL_V6)
