"""Brings the ratified instructions that `ise=zkn` or `zks` offers into the code that was compiled from C."""

from collections.abc import Sequence

from dse.asm.decoding import InstructionSet
from dse.build.builder import Assemblies
from dse.design.hardware import EXTENSION_BUNDLES, Hardware
from dse.render.source import Source
from dse.rewrite.apply import with_offered
from dse.rewrite.offered.program import RewrittenProgram


def use_offered(assemblies: Assemblies, sources: Sequence[Source], hardware: Hardware) -> RewrittenProgram:
    takers = [source for source in sources if source.offered and source.name.endswith(".c")]
    if not takers:
        return RewrittenProgram(dict(assemblies))
    extensions = {
        name for source in takers for bundle in source.offered for name in EXTENSION_BUNDLES[bundle]
    }
    instructions = InstructionSet.of(hardware.platform, hardware.xlen)
    offered = tuple(row for row in instructions.rows if extensions.intersection(row.extensions))
    # A text that is no source's holds the C files that were optimized together.
    others = {source.assembly_name for source in sources} - {source.assembly_name for source in takers}
    return with_offered(tuple(assemblies.items()), frozenset(assemblies) - others, offered, instructions)
