"""The only module that knows an older model file."""

from typing import Any


def upgraded(contents: dict[str, Any], format_: int) -> dict[str, Any]:
    """The contents of a file of any kind, under today's names."""
    if format_ <= 4:
        schema = dict(contents["schema"])
        schema["sentinels"] = schema.pop("fillers")
        contents = contents | {"schema": schema}
    return contents
