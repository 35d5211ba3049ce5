"""Rendering of the HTML templates, with the chart library and the page data embedded."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import orjson
from markupsafe import Markup


def render_template(template: str, **context: Any) -> str:
    return _create_environment().get_template(template).render(**context)


@cache
def _create_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vintagecheck.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"embed_json": _embed_json}
    environment.globals |= {"read_chart_library": _read_chart_library}
    return environment


def _embed_json(data: Any) -> Markup:
    """Return JSON that cannot close the script element that contains it."""
    return Markup(orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY, default=str).decode().replace("<", "\\u003c"))


@cache
def _read_chart_library() -> Markup:
    # Only plotly's script is needed, and importing the Python package takes longer than rendering the page.
    spec = find_spec("plotly")
    assert spec is not None and spec.origin is not None
    return Markup((Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8"))
