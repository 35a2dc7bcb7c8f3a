"""Where the cache and the shipped specs and fixtures are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries specs/ and fixtures/ inside the package; a checkout has them at its top.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]
SPECS = SHIPPED / "specs"
FIXTURES = SHIPPED / "fixtures"


def cache_dir() -> Path:
    return Path(os.environ.get("DSHEVAL_CACHE") or platformdirs.user_cache_dir("dsheval")).resolve()
