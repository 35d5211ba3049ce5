"""The table files in a zip archive."""

import re
import zipfile
from pathlib import PurePosixPath

from vintagecheck.model.errors import InputError, MultipleTablesError, format_suggestion
from vintagecheck.model.formatting import format_list
from vintagecheck.readers import limits
from vintagecheck.readers.file_names import is_hidden, select_table_files
from vintagecheck.readers.names import match_names
from vintagecheck.readers.registry import ZIP_SIGNATURE
from vintagecheck.readers.stream import Stream

_ENCRYPTED_FLAG = 1
_DOCUMENT_MEMBER = re.compile(r"\[Content_Types\]\.xml|mimetype|xl/.*\.xml")
"""XLSX and ODS files are zip containers too."""


def list_members(stream: Stream) -> dict[str, zipfile.ZipInfo] | None:
    """Return the files of a zip archive by name, or None if `stream` is not an archive."""
    if not stream.is_plain or not re.match(ZIP_SIGNATURE, stream.head):
        return None
    with stream.open_stored() as file, zipfile.ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
    return None if any(map(_DOCUMENT_MEMBER.fullmatch, members)) else members


def select_table_members(members: dict[str, zipfile.ZipInfo]) -> list[str]:
    visible_names = [name for name in members if not is_hidden(PurePosixPath(name))]
    return visible_names if len(visible_names) == 1 else select_table_files(visible_names)


def check_member(name: str, member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise build_password_error(name)
    limits.check_compression_ratio(name, member.compress_size, member.file_size)


def build_password_error(name: str) -> InputError:
    return InputError(f"{name} is password-protected. Save a copy without the password.")


def select_fragment(stream: Stream, fragment: str | None) -> Stream:
    """Apply the text after `#`: a member of an archive, a sheet of a workbook, or `member#sheet`."""
    members = list_members(stream)
    if members is not None:
        member_name, fragment = _choose_member(stream.name, members, fragment)
        name = f"{stream.name}#{member_name}"
        check_member(name, members[member_name])
        stream = Stream(name, stream.source, members[member_name], stream.paths)
    stream.sheet_name = fragment
    return stream


def _choose_member(name: str, members: dict[str, zipfile.ZipInfo], fragment: str | None) -> tuple[str, str | None]:
    """Return the member's name, and what remains of `fragment`."""
    table_names = select_table_members(members)
    if fragment is None:
        if not table_names:
            raise InputError(f"{name} is a zip archive with no table file. To read a member, name it: {name}#FILE")
        if len(table_names) > 1:
            raise MultipleTablesError(
                f"{name} holds several tables ({format_list(table_names, 8)}). Name one: {name}#{table_names[0]}"
            )
        return table_names[0], None
    first_part, _, sheet_name = fragment.partition("#")
    for requested_name, remainder in ((fragment, None), (first_part, sheet_name or None)):
        # The directory in an archive is often named after the release, so the file name alone is enough.
        by_file_name = [member for member in table_names if PurePosixPath(member).name == requested_name]
        matches = list(match_names([requested_name], members).values()) or by_file_name
        if len(matches) == 1:
            return matches[0], remainder
    raise InputError(f"{name} has no member {fragment!r}. {format_suggestion(fragment, table_names or members)}")
