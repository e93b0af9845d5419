"""Each checker has histories that it must reject."""

import pytest

from checkers import CHECKERS, check
from history import History, Operation, Run


def sound():
    return History(
        node_cpus=2,
        operations=[
            Operation("submit", "a", 0, 1, "ok", "1"),
            Operation("submit", "b", 0, 9, "unknown", after="1"),
            Operation("submit", "c", 0, 1, "fail"),
            Operation("stat", "1", 2, 5, "ok", "F"), Operation("stat", "1", 3, 6, "ok", "R"),
            Operation("stat", "1", 0, 1, "ok", "R"), Operation("stat", "1", 1.5, 2, "ok", "Q+"),
            Operation("step", 7, 0, 1, "ok", (8, "7\n")),
            Operation("step", 8, 0, 5, "unknown", (1, "")), Operation("step", 6, 0),
            Operation("write", 1, 0, 3, "ok"), Operation("write", 2, 2, 4, "ok"),
            Operation("write", 3, 0, 1, "unknown"), Operation("write", 4, 0, 1, "fail"),
            Operation("read", None, 1, 2, "ok", 600), Operation("read", None, 5, 6, "ok", 1),
            Operation("read", None, 7, 8, "ok", 3)],
        runs=[Run("1", "a", "n1", 2, 1, 2), Run("2", "b", "n1", 1, 2, 3, "single")], charged_jobs=2,
        final_jobs={"1": "a", "2": "b"}, states=[(5, "x"), (5, "x"), (6, "y")])


def seeing(*fields):
    return lambda history: history.operations.append(Operation(*fields))


def running(*runs):
    return lambda history: vars(history).update(
        runs=list(runs), charged_jobs=len(runs),
        spent_hours=sum(run.cpus for run in runs if run.queue == "paid"))


def submitting_array(*spans):
    def spoil(history):
        history.operations.append(Operation("submit", "d", 0, 1, "ok", "3[]"))
        history.final_jobs["3[]"] = "d"
        running(*history.runs, *(Run(f"3[{index}]", "d", f"x{index}", 1, *span)
                                 for index, span in enumerate(spans)))(history)
    return spoil


FLAWS = [
    ("no_job_lost", submitting_array((1, 2), (1, 2))),
    ("limits_hold", submitting_array((1, 3), (1, 3), (2, 3))),
    ("dependencies_hold", running(Run("1", "a", "n1", 1, 1, 2), Run("2", "b", "n1", 1, 1.5, 3))),
    ("steps_get_their_own_answers", seeing("step", 9, 0, 1, "ok", (10, "7\n"))),
    ("steps_get_their_own_answers", seeing("step", 9, 0, 1, "ok", (0, "9\n"))),
    ("steps_get_their_own_answers", seeing("step", 9, 0, 1, "unknown", (1, "7\n"))),
    ("steps_get_their_own_answers", lambda history: history.steps_begun.extend([7, 7])),
    ("heads_agree", lambda history: history.divergences.append("the state of head2 differs")),
    ("no_job_lost", lambda history: history.final_jobs.pop("1")),
    ("no_job_lost", running(Run("1", "x", "n1", 2, 1, 2), sound().runs[1])),
    ("no_job_lost", seeing("submit", "d", 0, 1, "ok", "1")),
    ("no_job_duplicated", lambda history: history.final_jobs.update({"3": "a"})),
    ("no_job_duplicated", lambda history: history.final_jobs.update({"3": "c"})),
    ("no_number_is_shared", lambda history: setattr(history.runs[1], "number", "1")),
    ("no_job_started_twice", lambda history: history.runs.append(Run("2", "b", "n2", 1, 5))),
    ("register_is_linearizable", seeing("read", None, 5, 6, "ok", 600)),
    ("register_is_linearizable", seeing("read", None, 9, 10, "ok", 1)),
    ("register_is_linearizable", seeing("read", None, 6.2, 6.8, "ok", 2)),
    ("register_is_linearizable", seeing("read", None, 9, 10, "ok", 4)),
    ("register_is_linearizable", seeing("read", None, 0, 1, "ok", 2)),
    ("register_is_linearizable", seeing("write", 5, 3.5, 4.5, "ok")),
    ("no_stale_qstat", seeing("stat", "1", 7, 8, "ok", "R")),
    ("no_stale_qstat", seeing("stat", "1", 2, 3, "ok", "unknown job")),
    ("no_oversubscription", running(*sound().runs, Run("3", "d", "n1", 2, 2.5, 4))),
    ("limits_hold", running(*sound().runs, Run("3", "d", "n2", 1, 2.5, 4, "single"))),
    ("account_limits_hold", running(*sound().runs, *(
        Run(f"p{node}", f"p{node}", node, 2, 1, 2, "paid") for node in "xyz"))),
    ("reservations_hold", lambda history: (setattr(history, "reserved", -1),
                                           setattr(history.runs[0], "node", "n2"))),
    ("no_budget_overspent", running(*sound().runs, *(
        Run(f"p{turn}", f"p{turn}", "x", 2, turn, turn + 1, "paid") for turn in range(8)))),
    ("each_job_is_charged_once", lambda history: setattr(history, "spent_hours", 1)),
    ("each_job_is_charged_once", lambda history: setattr(history, "charged_jobs", 3)),
    ("heads_agree", lambda history: history.states.append((6, "z"))),
    ("availability_returns", lambda history: setattr(history, "recovered", False)),
    ("availability_returns", lambda history: history.operations.clear()),
    ("no_daemon_aborts", lambda history: history.disasters.append("head1 aborted")),
]


def test_a_sound_history_passes():
    history = sound()
    submitting_array((1, 3), (1, 2), (2, 3))(history)
    assert check(history) == {}


@pytest.mark.parametrize("checker, spoil", FLAWS)
def test_a_flawed_history_is_rejected_by_its_checker(checker, spoil):
    history = sound()
    spoil(history)
    assert list(check(history)) == [checker]


def test_every_checker_is_shown_to_fail():
    assert {name for name, _ in FLAWS} == {checker.__name__ for checker in CHECKERS}
