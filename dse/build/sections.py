"""What each section of each object file adds to the sizes of an image."""

from dataclasses import dataclass
from pathlib import Path

from dse.build.builder import is_table
from dse.build.image import Image
from dse.render.harness import link_script
from dse.tools import gnu
from dse.tools.cache import work_folder
from dse.tools.elf import Elf, Section, Span
from dse.tools.object_files import PlacedSection, placed_sections
from dse.tools.runner import write_files

JOINED_SECTIONS = (".str1.", ".cst")  # the linker joins equal strings and constants, whichever file has them


@dataclass(frozen=True)
class SectionSize:
    name: str  # the same in every image that holds this very section
    code: int
    static: int
    data: int  # the writable part of `static`


def section_sizes(image: Image) -> list[SectionSize]:
    """They add up to the image's sizes, but for the padding between the sections."""
    builder = image.builder
    with work_folder() as folder:
        write_files(folder, {"link.ld": link_script(image.hardware.platform.shared)})
        output, linker_map = folder / "image.elf", folder / "image.map"
        gnu.link(
            builder.toolchain,
            image.objects,
            image.roots,
            folder / "link.ld",
            builder.target,
            output,
            linker_map,
        )
        elf, placed = Elf(output), placed_sections(linker_map.read_text(errors="replace"))
    identities = {str(path): file.identity for path, file in zip(image.objects, image.files, strict=True)}
    tables = [span for span in elf.spans() if is_table(span, image.hardware)]
    sizes = []
    for section in placed:
        if section.size and (home := next((each for each in elf.sections if _holds(each, section)), None)):
            code = section.size - sum(_overlap(section, table) for table in tables) if home.is_code else 0
            owner = identities.get(section.file) or Path(section.file).name
            is_joined = any(kind in section.name for kind in JOINED_SECTIONS)
            static = section.size - code
            data = static if home.is_writable and not home.is_code else 0
            sizes.append(
                SectionSize("strings" if is_joined else f"{owner} {section.name}", code, static, data)
            )
    return sizes


def _holds(outer: Section, inner: PlacedSection) -> bool:
    return outer.address <= inner.address < outer.address + outer.size


def _overlap(section: PlacedSection, span: Span) -> int:
    end = min(section.address + section.size, span.address + len(span.data))
    return max(0, end - max(section.address, span.address))
