"""One replacement, before and after, for a person to read."""

from collections.abc import Iterable
from typing import NamedTuple

from dse.asm.values import ENTRIES
from dse.propose.mine import Site
from dse.rewrite.code.replace import new_step
from dse.rewrite.proposal import Proposal


class Replacement(NamedTuple):
    before: list[str]
    after: list[str]


def best_replacement(proposal: Proposal, sites: Iterable[Site]) -> Replacement:
    """The replacement that saves most. The lines between its instructions are left out."""
    found = []
    for site in sites:
        plan = site.cover(proposal.uses.keys())
        for match in plan.chosen.values():
            gone = plan.removed & match.cut.cone
            found.append((site.weight * len(gone), site, match, gone))
    _, site, match, gone = max(found, key=lambda entry: entry[0])
    lines = {node: site.graph.instruction(node).text for node in sorted(match.cut.cone) if node >= ENTRIES}
    kept = [text for node, text in lines.items() if node not in gone and node != match.root]
    new = new_step(match, proposal.uses[match.pattern], site.graph).line.instruction.text
    return Replacement(list(lines.values()), [*kept, new])
