"""Sees a value as an XOR of linear functions of earlier values, however the compiler arranged its terms.

The walk goes back from the value, latest first. On reaching an earlier value it has followed every path to
it, and so knows the whole matrix by which that value enters. Nested, scattered and shared spellings of a
function all give the same matrix there.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush

from dse.rewrite.algebra.matrices import Affine, Matrix, affine, composed, identity, image, restricted, summed
from dse.rewrite.offered.network import Value

MAX_OPENED = 96  # instructions in one sum, which keeps the time linear in the code's length


@dataclass
class Sum:
    constant: int = 0
    terms: dict[Value, Matrix] = field(default_factory=dict)
    opened: dict[Value, Matrix] = field(default_factory=dict)  # the instructions between, latest first
    paths: Counter[Value] = field(default_factory=Counter)  # how many of those read each value

    def leading_to(self, values: Iterable[Value]) -> set[Value]:
        """The opened values through which any of these enter."""
        reached, leading = set(values), set()
        for value in reversed(self.opened):
            if not reached.isdisjoint(value.operands):
                reached.add(value)
                leading.add(value)
        return leading


def linear_form(value: Value) -> Affine | None:
    """Its matrices are those of the value's unknown operands."""
    word = None if value.is_load or value.is_known else value.word()
    return affine(word) if word else None


def sum_of(root: Value, is_term: Callable[[Value, Matrix], bool]) -> Sum:
    """Opens what nothing else reads, and shifts and masks, which compilers share freely."""
    found, pending = Sum(), {root: identity(root.fact.xlen)}
    queue = [(root.place, root)]
    private_reads: Counter[Value] = Counter()
    while queue:
        value = heappop(queue)[-1]
        matrix = restricted(pending.pop(value), value.support)
        if not any(matrix):
            continue
        is_private = value is root or private_reads[value] == value.uses
        may_open = (is_private or len(value.unknown_operands) == 1) and len(found.opened) < MAX_OPENED
        form = linear_form(value) if may_open and (value is root or not is_term(value, matrix)) else None
        if form is None:
            found.terms[value] = matrix
            continue
        found.opened[value] = matrix
        found.constant ^= image(matrix, form.constant)
        if is_private:
            private_reads.update(value.operands)
        for operand, inner in zip(value.unknown_operands, form.matrices, strict=False):
            found.paths[operand] += 1
            if operand in pending:
                pending[operand] = summed(pending[operand], composed(matrix, inner))
            else:
                pending[operand] = composed(matrix, inner)
                heappush(queue, (tuple(-part for part in operand.place), operand))
    return found
