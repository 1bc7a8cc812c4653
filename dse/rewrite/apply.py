"""The steps that rewrite assembly and prove the result, for a point's evaluation and for `dse cc`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from dse.asm.compiled import CompiledFile
from dse.asm.decoding import InstructionSet, decoder_for
from dse.catalog.instructions import Instruction
from dse.catalog.platform import Platform
from dse.errors import InputError
from dse.rewrite.code.analysis import Analysis
from dse.rewrite.code.program import rewrite
from dse.rewrite.code.replace import BlockReplacer, Claim
from dse.rewrite.offered.program import RewrittenProgram, rewrite_program
from dse.rewrite.offered.repertoire import repertoire_of
from dse.rewrite.offers import Offer, Ratified, custom, most_inputs
from dse.rewrite.one_file import with_proposals
from dse.rewrite.unit.notation import table_names

Texts = tuple[tuple[str, str], ...]  # each file's name and assembly


class FileRewrite(NamedTuple):
    text: str
    unproved: tuple[str, ...]  # a sentence for each failed proof, whose code stays as it was
    foreign_tables: tuple[str, ...] = ()  # other files define them, and an instruction might replace them


@dataclass(frozen=True)
class Rewriter:
    """Rewrites assembly to use some proposals. It is plain data, which can be sent to a worker."""

    proposals: tuple[Offer, ...]
    instructions: InstructionSet
    offered: tuple[Instruction, ...] = ()  # existing instructions, for `one_file`
    may_read_devices: bool = True  # a user's code may, and the built-in kernels do not

    def __call__(self, texts: Mapping[str, str]) -> dict[str, str]:
        """Every replacement in the result is proved. Where a proof fails or times out, the code stays."""
        analysis = _analysis(tuple(texts.items()), self.instructions, most_inputs(self.proposals))
        replacer = BlockReplacer(self.proposals, self.may_read_devices)
        rewritten = rewrite(analysis, replacer)
        if len(proved := _proved(rewritten.claims)) < len(rewritten.claims):
            rewritten = rewrite(analysis, replace(replacer, allowed=proved))
        return rewritten.texts

    def one_file(self, text: str) -> FileRewrite:
        """Rewrites one file's assembly. Of the others it assumes only the calling convention."""
        program = with_offered((("", text),), frozenset(("",)), self.offered, self.instructions)
        text = program.texts[""]
        unproved = [
            f"`{sequence}` was not proved right in {function.name}"
            for function in program.functions
            for sequence in function.unproved
        ]
        if self.proposals:
            text, failed = self._with_proposals(text)
            unproved += [f"{use.mnemonic} was not proved equal to `{sequence}`" for use, sequence in failed]
        foreign = dict.fromkeys(table for function in program.functions for table in function.foreign_tables)
        return FileRewrite(text, tuple(unproved), tuple(foreign) if foreign and self._replaces_tables else ())

    @property
    def _replaces_tables(self) -> bool:
        repertoire = repertoire_of(self.offered, self.instructions.xlen)
        return bool(repertoire.lookups) or any(map(table_names, custom(self.proposals)))

    def _with_proposals(self, text: str) -> tuple[str, list[Claim]]:
        """Also gives the claims that were not proved."""
        xlen, decoder = self.instructions.xlen, decoder_for(self.instructions)
        # The hardware has only those ratified instructions that the measured code used.
        named = {name for each in self.proposals if isinstance(each, Ratified) for name in each.mnemonics}
        present = named.intersection(row.name for row in self.offered)
        replacer = BlockReplacer(
            (*custom(self.proposals), *([Ratified.of(present, xlen)] if present else ()))
        )
        claims = with_proposals(file := CompiledFile(text, decoder), replacer, xlen)
        if len(proved := _proved(claims)) < len(claims):
            with_proposals(file := CompiledFile(text, decoder), replace(replacer, allowed=proved), xlen)
        return file.text(), [claim for claim in claims if claim not in proved]


def rewriter(
    proposals: Sequence[Offer],
    platform: Platform,
    xlen: int,
    offered: Iterable[Instruction] = (),
    *,
    may_read_devices: bool = True,
) -> Rewriter:
    for proposal in proposals:
        if proposal.xlen != xlen:
            raise InputError(
                f"the proposal {proposal.name} needs XLEN {proposal.xlen}; set core.xlen to that"
            )
    by_name = tuple(sorted(proposals, key=lambda proposal: proposal.name))
    return Rewriter(by_name, InstructionSet.of(platform, xlen), tuple(offered), may_read_devices)


@lru_cache(4)  # measuring a point builds it several times
def with_offered(
    texts: Texts, compiled: frozenset[str], offered: tuple[Instruction, ...], instructions: InstructionSet
) -> RewrittenProgram:
    """The program with the offered instructions in its `compiled` files, wherever that is proved right."""
    if not offered:
        return RewrittenProgram(dict(texts))
    repertoire = repertoire_of(offered, instructions.xlen)
    return rewrite_program(dict(texts), compiled, repertoire, decoder_for(instructions))


@lru_cache(4)
def _analysis(texts: Texts, instructions: InstructionSet, inputs: int) -> Analysis:
    return Analysis(dict(texts), instructions, inputs)


def _proved(claims: Sequence[Claim]) -> set[Claim]:
    from dse.rewrite.unit.proof import proved  # it loads Jinja, which `dse cc` seldom needs

    return proved(claims)
