"""The parts of an XLSX file: its list of sheets, its styles, and its XML in blocks."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

from vintagecheck.readers.formats.workbook.sheet import NumberStyle, classify_number_format

_BLOCK_BYTES = 2**20
_BUILT_IN_STYLES: dict[str, NumberStyle] = {
    **dict.fromkeys(("9", "10"), "percent"),
    **dict.fromkeys(("18", "19", "20", "21", "45", "47"), "time"),
    "46": "duration",
}
"""By the number format ids that ECMA-376 part 1, 18.8.30 predefines."""


@dataclass(frozen=True)
class SheetPart:
    name: str
    path: str
    is_visible: bool


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._paths = {path.replace("\\", "/").lower(): path for path in archive.namelist()}
        workbook_path = self._read_relationships("").get_path("officeDocument")
        if workbook_path is None:
            raise ValueError("it has no workbook part")
        workbook, relationships = self._parse_part(workbook_path), self._read_relationships(workbook_path)
        worksheet_paths = relationships.get_paths("worksheet")
        self.sheets = [
            SheetPart(sheet.attrib["name"], worksheet_paths[value], sheet.get("state", "visible") == "visible")
            for sheet in workbook.iterfind("{*}sheets/{*}sheet")
            for attribute, value in sheet.attrib.items()
            if attribute.endswith("}id") and value in worksheet_paths
        ]
        self.recalculates_on_load = any(
            settings.get("fullCalcOnLoad") in ("1", "true") for settings in workbook.iterfind("{*}calcPr")
        )
        self.shared_strings_path = relationships.get_path("sharedStrings")
        styles_path = relationships.get_path("styles")
        self.number_styles = _parse_number_styles(self._parse_part(styles_path)) if styles_path else {}
        self._common_paths = [
            *filter(None, (workbook_path, styles_path, self.shared_strings_path)),
            *(path for path in self._paths.values() if path.endswith(".rels")),
        ]

    def _parse_part(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(path))

    def _read_relationships(self, part_path: str) -> _Relationships:
        directory, file_name = posixpath.split(part_path.replace("\\", "/"))
        path = self._paths.get(posixpath.join(directory, "_rels", f"{file_name}.rels").lower())
        entries = []
        for element in self._parse_part(path) if path else ():
            target = posixpath.normpath(posixpath.join(directory, element.get("Target", ""))).lstrip("/").lower()
            if target in self._paths:
                entries.append((element.attrib["Id"], element.attrib["Type"].rpartition("/")[2], self._paths[target]))
        return _Relationships(entries)

    def iterate_blocks(self, path: str, tag: bytes) -> Iterator[bytes]:
        """Yield the XML of a part in blocks that end after an element `tag`, without the root's namespace prefix."""
        with self._archive.open(path) as file:
            pending = file.read(_BLOCK_BYTES)
            root = re.search(rb"<([\w.-]+:)?[\w.-]+[\s>]", pending)
            prefix = (root[1] if root else None) or b""
            end_tag = b"</" + prefix + tag + b">"
            while pending:
                following = file.read(max(_BLOCK_BYTES, len(pending)) if end_tag not in pending else _BLOCK_BYTES)
                end = (
                    len(pending.rpartition(end_tag)[0]) + len(end_tag) * (end_tag in pending)
                    if following
                    else len(pending)
                )
                if end:
                    yield _normalize_xml(pending[:end], prefix)
                pending = pending[end:] + following

    def build_workbook(self, replacements: Mapping[str, Iterable[bytes]]) -> bytes:
        """Return an uncompressed workbook with the common parts and `replacements`, which are blocks by path."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for path in dict.fromkeys([*self._common_paths, *replacements]):
                with archive.open(path, "w", force_zip64=True) as file:
                    file.writelines(replacements[path] if path in replacements else [self._archive.read(path)])
        return content.getvalue()


@dataclass(frozen=True)
class _Relationships:
    entries: list[tuple[str, str, str]]
    """The id, type and target path of each."""

    def get_paths(self, relationship_type: str) -> dict[str, str]:
        return {entry_id: path for entry_id, entry_type, path in self.entries if entry_type == relationship_type}

    def get_path(self, relationship_type: str) -> str | None:
        return next(iter(self.get_paths(relationship_type).values()), None)


def _normalize_xml(block: bytes, prefix: bytes) -> bytes:
    """Bring XML to the spelling that Excel writes, which is the one that the regular expressions expect."""
    if prefix:
        block = block.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
    if b"'" in block and b"='" in block:
        block = re.sub(rb"<(?:c|row|mergeCell)\s[^>]*'[^>]*>", lambda tag: tag[0].replace(b"'", b'"'), block)
    return block


def _parse_number_styles(styles: ElementTree.Element) -> dict[bytes, NumberStyle]:
    """Return the style of each cell format that has one, by the index that cells give in their attribute `s`."""
    styles_by_id: dict[str, NumberStyle | None] = dict(_BUILT_IN_STYLES)
    for number_format in styles.iterfind("{*}numFmts/{*}numFmt"):
        styles_by_id[number_format.attrib["numFmtId"]] = classify_number_format(number_format.get("formatCode", ""))
    return {
        b"%d" % index: style
        for index, cell_format in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (style := styles_by_id.get(cell_format.get("numFmtId", "0")))
    }
