"""What a workload minimizes, as the terminal, the page and the data sheet all show it."""

from dataclasses import dataclass

from dse.report.physical import thousands
from dse.report.tables import show
from dse.store.picks import Alternative, BindingLimit, Pick


@dataclass(frozen=True)
class Yardstick:
    """It measures one whole period, so the other cycles always count."""

    figure: str
    other_cycles: float
    title: str  # of a column or an axis
    unit: str
    noun: str
    better: str
    best: str

    @classmethod
    def of(cls, pick: Pick) -> "Yardstick":
        return cls(pick.minimize, pick.other_cycles, *_WORDS[pick.minimize])

    @property
    def counts_cycles(self) -> bool:
        return self.figure == "cycles"

    def amount(self, choice: Alternative) -> float:
        return self._shown(choice.figure(self.figure))

    def amount_without(self, limit: BindingLimit) -> float:
        return self._shown(limit.minimized_without or limit.cycles_without)

    def in_words(self, amount: float) -> str:
        return f"{show(amount)} {self.unit}"

    def _shown(self, figure: float) -> float:
        return figure + self.other_cycles if self.counts_cycles else thousands(figure) or 0


_WORDS = {
    "cycles": ("Cycles", "cycles", "cycles", "faster", "fastest"),
    "time_us": ("Time (ms)", "ms", "time", "faster", "fastest"),
    "energy_nj": ("Energy (µJ)", "µJ", "energy", "thriftier", "thriftiest"),
}
