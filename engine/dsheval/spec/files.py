"""Reading the files that a user wrote."""

from pathlib import Path

from dsheval.errors import BadInput, Place, Problem


def read_text(file: Path, most_bytes: int) -> str:
    """UTF-8 text with plain line ends and no byte order mark."""
    try:
        if file.exists() and not file.is_file():
            raise BadInput(Problem("this is not a file", Place(file)))
        if file.stat().st_size > most_bytes:
            raise BadInput(Problem(f"the file is larger than the limit of {most_bytes >> 20} MiB", Place(file)))
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(Problem(f"cannot be read: {error.strerror}", Place(file))) from None
    except UnicodeDecodeError as error:
        place = Place(file, error.object.count(b"\n", 0, error.start) + 1)
        message = 'the file is not in UTF-8; save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8")'
        raise BadInput(Problem(message, place)) from None
    if "\0" in text:
        place = Place(file, text.count("\n", 0, text.index("\0")) + 1)
        raise BadInput(Problem("this line holds a NUL character; remove it, or save the file again as UTF-8", place))
    if text.startswith("```"):
        raise BadInput(Problem("this is a Markdown code fence; remove the lines that start with ```", Place(file, 1)))
    return text
