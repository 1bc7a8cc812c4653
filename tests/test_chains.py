"""Chains of tasks run side by side, and each gets its own results in order."""

from dataclasses import dataclass

from dse.workers.chains import run_chains


@dataclass(frozen=True)
class Squaring:
    number: int

    def run(self):
        return self.number**2


class NewestFirstPool:
    """Three workers, of which the last to start is always the first to finish."""

    def __init__(self):
        self.running, self.loads = [], []

    @property
    def has_room(self):
        return len(self.running) < 3

    def submit(self, task):
        self.running.append(task)

    def next_finished(self):
        self.loads.append(len(self.running))
        task = self.running.pop()
        return task, task.run()


def squared_twice(*numbers):
    once = yield [Squaring(number) for number in numbers]
    assert (yield []) == []
    return (yield [Squaring(number) for number in once])


def test_each_chain_gets_its_results_in_order():
    chains = [squared_twice(1, 2, 3, 2), squared_twice(), squared_twice(2)]
    assert run_chains(NewestFirstPool(), chains, lambda: None) == [[1, 16, 81, 16], [], [16]]


def test_no_chain_waits_for_the_tasks_of_another():
    pool = NewestFirstPool()
    run_chains(pool, [squared_twice(number) for number in range(3)], lambda: None)
    assert pool.loads == [3, 3, 2, 2, 1, 1]
