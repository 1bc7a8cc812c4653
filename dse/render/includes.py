"""Finds the files that a kernel's C and assembly include. Each is first sought beside its includer."""

import posixpath
import re
from collections.abc import Callable, Sequence

from dse.catalog.files import TEMPLATE, Files, short_name

SHARED_HEADERS = "c/"
DEEPEST_INCLUDE = 8
BYTES_PER_LINE = 32

_INCLUDE = re.compile(r'(?:#\s*include|__has_include\s*\()\s*["<]([^">\n]+)[">]')
_DEFINED_NAME = re.compile(r'#\s*define\s+\w+\s+["<]([\w./-]+\.\w+)[">]')  # for `#include MACRO`
_ASSEMBLER_INCLUDE = re.compile(r'(?<![\w"])\.include\s*"([^"\n]+)"')
_ASSEMBLER_DATA = re.compile(r'(?<![\w"])\.incbin\s*"([^"\n]+)"(?:\s*,\s*(\w+))?(?:\s*,\s*(\w+))?')


class Includes:
    """`text_of` renders a file. `read` gains the short name of each file that is looked for."""

    def __init__(
        self,
        files: Files,
        shared: Files,
        text_of: Callable[[str], str],
        read: set[str],
        folders: Sequence[str] = (),
    ) -> None:
        self._files, self._shared, self._folders = files, shared, folders
        self._text_of, self._read = text_of, read

    def headers(self, file: str, text: str) -> dict[str, str]:
        """All that the text includes, directly or not, by the path at which the compiler will look for it."""
        headers: dict[str, str] = {}
        unread = [(file, text)]
        while unread:
            including, text = unread.pop()
            for spelling in (*_INCLUDE.findall(text), *_DEFINED_NAME.findall(text)):
                found = self._find(spelling, including)
                path = found.removesuffix(TEMPLATE) if found else spelling
                if not found and SHARED_HEADERS + spelling in self._shared.texts:
                    found = SHARED_HEADERS + spelling
                if found and path not in headers:
                    headers[path] = self._text_of(found)
                    unread.append((path, headers[path]))
        return headers

    def inlined(self, file: str, assembly: str, depth: int = DEEPEST_INCLUDE) -> str:
        """Assembly travels as one text, so each `.include` and `.incbin` gives way to its file."""

        def text(directive: re.Match[str]) -> str:
            found = self._find(directive[1], file)
            return (
                self.inlined(found, self._text_of(found), depth - 1) + "\n"
                if found and depth
                else directive[0]
            )

        def data(directive: re.Match[str]) -> str:
            found = self._find(directive[1], file)
            if found is None or not all(number[0].isdigit() for number in directive.groups()[1:] if number):
                return directive[0]
            skip, count = (int(number, 0) if number else None for number in directive.groups()[1:])
            content = self._files.content(found)[skip:][:count]
            rows = (
                content[start : start + BYTES_PER_LINE] for start in range(0, len(content), BYTES_PER_LINE)
            )
            return "\n".join(f".byte {', '.join(map(str, row))}" for row in rows)

        if ".inc" not in assembly:
            return assembly
        return _ASSEMBLER_INCLUDE.sub(text, _ASSEMBLER_DATA.sub(data, assembly))

    def _find(self, spelling: str, including: str) -> str | None:
        self._read.add(short_name(spelling))
        for folder in (posixpath.dirname(including), *self._folders, ""):
            path = posixpath.normpath(posixpath.join(folder, spelling))
            for name in (path, path + TEMPLATE):
                if name in self._files.texts or name in self._files.data:
                    return name
        return None
