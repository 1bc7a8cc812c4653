"""The variants' side of the integer program: a flag for each, and the sums that figures are made of."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

from dse.picking.candidates import Domain, Variant
from dse.picking.integer_program import IntegerProgram, Linear, total

Amounts = Mapping[Variant, float]  # of one thing, such as a table; a variant that is left out has none of it


class VariantFlags:
    """Each algorithm sets the flag of exactly one of its variants."""

    def __init__(self, program: IntegerProgram, domains: Sequence[Domain]) -> None:
        self._program, self._domains = program, domains
        self.variants = list(chain(*domains))
        self._flags = {variant: program.flag(variant) for variant in self.variants}
        for domain in domains:
            program.exactly_one([self._flags[variant] for variant in domain])

    def __getitem__(self, variant: Variant) -> Linear:
        return self._flags[variant]

    def sum_of(self, amounts: Amounts) -> Linear:
        """Gives the sum of the chosen variants' amounts."""
        return total(self._flags[variant] * amount for variant, amount in amounts.items())

    def uses(self, variants: Iterable[Variant]) -> list[Linear]:
        """Gives, for each algorithm that has any of these variants, whether it has chosen one of them."""
        flags = defaultdict(list)
        for variant in variants:
            flags[variant.algorithm].append(self._flags[variant])
        return [total(row) for row in flags.values()]

    def sum_of_largest(self, things: Iterable[Amounts]) -> Linear:
        """Adds up things that variants can share. Each counts once, with its largest chosen amount.

        A thing's amounts form a staircase. A variant takes every step up to its own amount, and a step counts
        if any chosen variant takes it. Steps that the same variants take become one.
        """
        own = dict.fromkeys(self.variants, 0.0)
        steps: dict[tuple[Variant, ...], float] = defaultdict(float)
        for amounts in things:
            if len({variant.algorithm for variant in amounts}) == 1:  # nothing to share
                for variant, amount in amounts.items():
                    own[variant] += amount
                continue
            for below, amount in pairwise([0, *sorted(set(amounts.values()))]):
                steps[tuple(variant for variant, its in amounts.items() if its >= amount)] += amount - below
        shared = [self._program.largest(self.uses(variants)) * height for variants, height in steps.items()]
        # Each algorithm's least amount becomes a constant, so that the solver sees only the differences.
        least = {domain: min(own[variant] for variant in domain) for domain in self._domains}
        beyond = {variant: own[variant] - least[domain] for domain in self._domains for variant in domain}
        return total([self.sum_of(beyond), *shared]) + sum(least.values())
