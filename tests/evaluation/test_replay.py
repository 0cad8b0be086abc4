"""The model of a cluster, on cases worked by hand."""

import math
import random

import pytest

from catint_dask.evaluation import scaling
from catint_dask.evaluation.replay import QUEUE, TRAFFIC, WORK, Network, Replay, Step

# A byte a second, and no other costs.
PLAIN = Network(1, 0, 0, 0)


def step(seconds, *needs, **more):
    return Step("fit", "pass", needs, 0, seconds)._replace(**more)


def test_workers_share_tasks_and_each_fetches_a_file_once():
    steps = [step(10, files=[0]) for _ in range(8)]
    played = [Replay(steps, [3], workers, PLAIN) for workers in (1, 2, 8, 99)]
    assert [each.seconds for each in played] == [83, 43, 13, 13]


def test_a_task_goes_to_its_largest_input():
    steps = [step(1, result_bytes=5), step(1, result_bytes=50), step(1, 0, 1)]
    assert Replay(steps, [], 4, PLAIN).seconds == 1 + 5 + 1


def test_a_result_leaves_over_one_link_until_others_have_it():
    steps = [step(0, result_bytes=1), *(step(100, 0) for _ in range(4))]
    assert Replay(steps, [], 4, PLAIN).ends[1:] == [100, 101, 102, 102]


def test_requests_and_the_scheduler_take_their_time():
    steps = [step(0, files=[0, 1], requests=3, other_bytes=7), step(0, 0)]
    assert Replay(steps, [0, 0], 1, Network(1, 100, 0, 1000)).seconds == 2 * 1000 + 500 + 7
    assert Replay([step(0)] * 50, [], 50, Network(1, 0, 2, 0)).seconds == 100


def test_an_urgent_chain_goes_before_other_work():
    def seconds(priority):
        chain = [step(5, started=1, priority=priority), step(5, 0, started=2, priority=priority)]
        return Replay([*chain, step(5), step(5)], [], 2, PLAIN).seconds

    assert (seconds(0), seconds(1)) == (15, 10)


def test_the_projection_names_its_limit():
    steps = [*(step(1) for _ in range(64)), step(1, *range(64), stage="write", other_bytes=2)]
    run = {"seconds": 5.0, "trace": {"steps": steps, "file_bytes": []}}
    on_16, on_64 = (scaling.project(run, workers, PLAIN) for workers in (16, 64))
    assert {cause: seconds for cause, seconds in on_16["causes"].items() if seconds} == {
        WORK: 2, QUEUE: 3, TRAFFIC: 2, "start and end": 4,
    }  # fmt: skip
    assert (on_16["seconds"], on_16["limit"], on_16["limiting_stage"]) == (11, QUEUE, "fit")
    assert on_64["seconds"] == 8


@pytest.mark.parametrize("seed", range(20))
def test_with_free_traffic_the_time_keeps_to_brents_bounds(seed):
    draw, steps, depths = random.Random(seed), [], []
    for number in range(60):
        needs = draw.sample(range(number), min(number, draw.randrange(3)))
        steps.append(step(draw.random(), *needs, result_bytes=9, started=draw.random()))
        depths.append(steps[-1].seconds + max((depths[need] for need in needs), default=0))
    workers, total = draw.randrange(1, 9), sum(each.seconds for each in steps)
    played = Replay(steps, [], workers, Network(math.inf, 0, 0, 0))
    assert max(total / workers, *depths) - 1e-9 <= played.seconds <= total / workers + max(depths)
    assert sum(each.total() for each in played.causes().values()) == pytest.approx(played.seconds)
