"""A mixed-integer linear program whose variables have names, solved by HiGHS."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import highspy

from dse.errors import MachineFault

# HiGHS has absolute tolerances near 1e-6. With the objective's largest coefficient at this value, it tells
# apart two solutions that differ by a billionth of that coefficient.
OBJECTIVE_SCALE = 1e6
TIE_BREAK = 1e-5  # in those units: enough for HiGHS to notice, and too little to outweigh a real difference
ROUNDING = 1e-12  # a sum of floats depends on the order of its terms
OPTIONS: dict[str, bool | int | float] = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # These programs are small, and branching solves them sooner than the aids that are meant for large ones.
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pool_soft_limit": 1,
    "mip_pscost_minreliable": 0,
}

Variable = Hashable


@dataclass(frozen=True)
class Linear:
    """A constant plus a sum of variables, each times its coefficient."""

    terms: Mapping[Variable, float] = field(default_factory=dict)
    constant: float = 0

    def at(self, values: Mapping[Variable, float]) -> float:
        return math.fsum([self.constant, *(each * values[name] for name, each in self.terms.items())])

    def __add__(self, other: "Linear | float") -> "Linear":
        return total([self, other if isinstance(other, Linear) else Linear({}, other)])

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + other * -1

    def __mul__(self, factor: float) -> "Linear":
        return Linear({name: factor * each for name, each in self.terms.items()}, factor * self.constant)


def total(parts: Iterable[Linear]) -> Linear:
    terms: dict[Variable, float] = {}
    constant = 0.0
    for part in parts:
        constant += part.constant
        for name, coefficient in part.terms.items():
            terms[name] = terms.get(name, 0) + coefficient
    return Linear(terms, constant)


def all_of(flags: Sequence[Linear]) -> Linear:
    """Is 1 where every flag is set, and 0 or less elsewhere."""
    return total(flags) - (len(flags) - 1)


class _Row(NamedTuple):
    terms: Mapping[Variable, float]
    least: float
    most: float


class IntegerProgram:
    """Variables and rows are scaled to about 1, since figures range from a few bytes to 1e18 cycles."""

    def __init__(self) -> None:
        self._columns: dict[Variable, int] = {}
        self._flags: set[Variable] = set()
        self._cleared: set[Variable] = set()  # the flags that cannot be set
        self._rows: list[_Row] = []
        self._is_impossible = False

    def flag(self, name: Variable) -> Linear:
        """Returns the variable of this name, which is 0 or 1."""
        self._columns.setdefault(name, len(self._columns))
        self._flags.add(name)
        return Linear({name: 1})

    def amount(self, typical: float) -> Linear:
        """Returns a new variable that takes any value from 0 up. `typical` is its order of magnitude."""
        name = object()
        self._columns[name] = len(self._columns)
        return Linear({name: typical or 1})

    def largest(self, parts: Sequence[Linear]) -> Linear:
        """Returns an amount that is at least each part. A limit or objective presses it to the largest."""
        amount = self.amount(max((abs(each) for part in parts for each in part.terms.values()), default=0))
        for part in parts:
            self.at_most(part - amount, 0)
        return amount

    def exactly_one(self, flags: Sequence[Linear]) -> None:
        self._rows.append(_Row(total(flags).terms, least=1, most=1))

    def at_most(self, amount: Linear, most: float) -> None:
        if most == math.inf:
            return
        room = most - amount.constant + ROUNDING * abs(most)
        terms = {name: coefficient for name, coefficient in amount.terms.items() if coefficient}
        if min(terms.values(), default=0) >= 0:
            # A flag that is too much on its own leaves the row, whose tolerance then suits the small terms.
            too_much = {name for name in terms.keys() & self._flags if terms[name] > room}
            terms = {name: coefficient for name, coefficient in terms.items() if name not in too_much}
            self._cleared |= too_much
            self._is_impossible |= room < 0
        if terms:
            scale = max(map(abs, terms.values()))
            self._rows.append(_Row((Linear(terms) * (1 / scale)).terms, -math.inf, room / scale))

    def minimize(self, objective: Linear, ties: Linear) -> dict[Variable, float] | None:
        """Returns each variable's value in a best solution, or None if there is no solution.

        Among equally good solutions it prefers those with the least `ties`.
        """
        if self._is_impossible:
            return None
        open_terms = {name: each for name, each in objective.terms.items() if name not in self._cleared}
        scale = OBJECTIVE_SCALE / (max(open_terms.values(), default=0) or 1)
        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in OPTIONS.items():
            solver.setOptionValue(option, value)
        solver.passModel(self._as_matrices(Linear(open_terms) * scale + ties * TIE_BREAK))
        solver.run()
        status = solver.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            return None
        if status != highspy.HighsModelStatus.kOptimal:
            raise MachineFault(f"the solver HiGHS gave up: {solver.modelStatusToString(status)}")
        values = zip(self._columns, solver.getSolution().col_value, strict=True)
        return {name: round(value) if name in self._flags else value for name, value in values}

    def _as_matrices(self, costs: Linear) -> highspy.HighsLp:
        kinds, program = highspy.HighsVarType, highspy.HighsLp()
        program.num_col_, program.num_row_ = len(self._columns), len(self._rows)
        program.col_cost_ = [costs.terms.get(name, 0) for name in self._columns]
        program.col_lower_ = [0] * len(self._columns)
        program.col_upper_ = [self._upper_bound(name) for name in self._columns]
        program.integrality_ = [
            kinds.kInteger if n in self._flags else kinds.kContinuous for n in self._columns
        ]
        program.row_lower_ = [row.least for row in self._rows]
        program.row_upper_ = [row.most for row in self._rows]
        matrix = program.a_matrix_
        matrix.format_ = highspy.MatrixFormat.kRowwise
        matrix.start_ = list(accumulate((len(row.terms) for row in self._rows), initial=0))
        matrix.index_ = [self._columns[name] for row in self._rows for name in row.terms]
        matrix.value_ = [coefficient for row in self._rows for coefficient in row.terms.values()]
        return program

    def _upper_bound(self, name: Variable) -> float:
        if name not in self._flags:
            return math.inf
        return 0 if name in self._cleared else 1
