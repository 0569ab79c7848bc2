"""How a seat's rounds ended, and the last rates that follow from that."""

from typing import NamedTuple


class RoundCounts(NamedTuple):
    rounds: int  # that finished
    lasts: int
    truncated: int
    undecided: int  # truncated while the seat was still in. If it was out, it did not come last

    @property
    def played(self) -> int:
        return self.rounds + self.truncated

    @property
    def decided(self) -> int:
        return self.played - self.undecided

    @property
    def last_rate(self) -> float:
        return self.lasts / self.decided

    @property
    def best_case(self) -> float:
        return self.lasts / self.played

    @property
    def worst_case(self) -> float:
        return (self.lasts + self.undecided) / self.played
