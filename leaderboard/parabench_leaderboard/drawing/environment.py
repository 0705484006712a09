"""The Jinja environment of all pages."""

import re
import shlex
from pathlib import Path

import jinja2

import parabench as pb
from parabench_leaderboard.drawing import wording

STATIC = Path(__file__).with_name("static")


def is_web_address(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text))


def environment(templates: Path) -> jinja2.Environment:
    """Renders the templates in that folder. They can import parts.html and plots.html, and extend standalone.html."""
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader([templates, Path(__file__).with_name("templates"), STATIC]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (wording.signed, pb.span, wording.quoted_text, wording.duration, wording.counted, wording.setting)
    jinja.filters |= {function.__name__: function for function in filters}
    jinja.filters["shell"] = shlex.join
    jinja.tests["web_address"] = is_web_address
    return jinja
