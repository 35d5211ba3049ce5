"""The Link header of RFC 8288. httpx's parser misreads several relations, letter case and quoted separators."""

import re

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINK = re.compile(rf'<(?P<target>[^>]*)>(?P<parameters>(?:{_QUOTED}|[^,<"])*)')
_PARAMETER = re.compile(rf";\s*(?P<name>[^\s=;]+)\s*(?:=\s*(?P<value>{_QUOTED}|[^;]*))?")


def parse_link_header(header: str) -> dict[str, str]:
    """The first target of each relation type, which is in lower case."""
    targets: dict[str, str] = {}
    for link in _LINK.finditer(header):
        # Reversed, so that the first occurrence of a parameter wins (section 3.3).
        parameters = {
            name.lower(): value.strip().strip("\"'") for name, value in reversed(_PARAMETER.findall(link["parameters"]))
        }
        # A link with an anchor describes another resource (section 3.2).
        if not parameters.get("anchor"):
            for relation in parameters.get("rel", "").lower().split():
                targets.setdefault(relation, link["target"].strip())
    return targets
