"""Version ranges, by npm's rules."""

import re

import nodesemver

MAX_RANGE = 4096
_WHOLE = r"v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?"
_STAGES = {"a": "alpha", "b": "beta", "rc": "rc"}


def npm_version(host_version: str) -> str:
    """`0.1.5rc1`, as the wheel has it, is `0.1.5-rc.1` to a plugin."""
    return re.sub(r"(?<=\d)(a|b|rc)(\d+)$", lambda found: f"-{_STAGES[found[1]]}.{found[2]}", host_version)


def satisfies(version: str, range: str, *, prerelease: bool = False) -> bool:
    """`prerelease` is npm's `includePrerelease`. Raises ValueError for a range that npm would not parse."""
    if len(range) > MAX_RANGE:
        raise ValueError("the range is too long")
    choices = ["*" if not choice.strip() else " ".join(choice.split()) for choice in range.split("||")]
    parsed = nodesemver.make_range("||".join(choices), False)
    if prerelease:
        parsed = nodesemver.make_range("||".join(map(_with_prerelease_bounds, choices)), False)
    return bool(parsed.test(nodesemver.make_semver(version, False), prerelease))


def _with_prerelease_bounds(choice: str) -> str:
    """The library ends `^0.1.5` at `<0.2.0`, which would admit 0.2.0-rc.1; npm ends it at `<0.2.0-0`."""
    low, hyphen, high = choice.partition(" - ")
    if hyphen:
        return f"{_bounds(f'>={low}', from_prerelease=True)} {_bounds(f'<={high}', from_prerelease=False)}"
    terms = re.sub(r"([<>=~^]) ", r"\1", choice).split()
    return " ".join(
        _bounds(term, from_prerelease=not re.fullmatch(rf"~.*|([<>=]*|\^(?!0)){_WHOLE}", term)) for term in terms
    )


def _bounds(term: str, *, from_prerelease: bool) -> str:
    bounds = nodesemver.make_range(term, False).range or "*"
    if not re.fullmatch(rf"<{_WHOLE}", term):
        bounds = re.sub(r"(<\d+\.\d+\.\d+)(?= |$)", r"\1-0", bounds)
    return re.sub(r"(>=\d+\.\d+\.\d+)(?= |$)", r"\1-0", bounds) if from_prerelease else bounds
