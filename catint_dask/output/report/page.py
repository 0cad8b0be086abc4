"""One self-contained page: the template, its styles and scripts, and the data."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from catint_dask.output.report.content import Findings, content

MOST_BYTES = 9_500_000
_SCRIPTS = ("dom", "data", "decisions", "overview", "flow", "picker", "map", "review", "start")


def render(findings: Findings) -> bytes:
    """Ids and paths cannot be shortened, so where they are long the lists are halved to fit."""
    style = _asset("style.css")
    script = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # The browser runs these two and nothing else, and fetches nothing, whatever the data holds.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    template = Template(_asset("page.html"))
    room = 1.0
    while True:
        data = json.dumps(content(findings, room), ensure_ascii=False, separators=(",", ":"))
        inert = data.replace("<", "\\u003c")  # no </script> or <!-- can end its element
        text = template.substitute(policy=policy, style=style, script=script, data=inert)
        page = text.encode(errors="replace")  # a file name may not be valid Unicode
        if len(page) <= MOST_BYTES:
            return page
        room /= 2


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
