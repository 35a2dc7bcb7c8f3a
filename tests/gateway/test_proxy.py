import pytest

from dsheval.gateway.proxy import Access


@pytest.mark.parametrize(
    ("host", "port", "allowed"),
    [
        ("api.example.com", 443, True),
        ("api.example.com", 80, True),
        ("api.example.com", 22, False),
        ("api.example.com.evil.test", 443, False),
        ("xapi.example.com", 443, False),
        ("a.b.cdn.test", 443, True),
        ("cdn.test", 443, False),
        ("evilcdn.test", 443, False),
        ("db.test", 5432, True),
        ("db.test", 443, False),
    ],
)
def test_only_declared_hosts_and_ports_are_allowed(host, port, allowed):
    assert Access(None, None, ("API.example.com", "*.cdn.test", "db.test:5432")).allows(host, port) == allowed
