import numpy as np
import pytest

from seaduct.acoustics import InputError
from seaduct.studies.runner import running


class Squares:
    def __init__(self, dies_at=None):
        self.dies_at, self.asked = dies_at, []

    def __call__(self, start, count):
        if start == self.dies_at:
            raise KeyboardInterrupt
        self.asked.append(start)
        index = np.arange(start, start + count)
        return {"square": index**2, "word": np.array(["x" * i for i in index], dtype=object)}


def squares(out, work, seed=0):
    with running("squares", {"seed": seed}, out, workers=1) as runner:
        return runner.map("a/b", work, 10, 3)


def test_it_resumes_and_makes_again_a_block_that_was_cut_short(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        squares(tmp_path, Squares(dies_at=9))
    damaged = next((tmp_path / "work").glob("*-3+3.npz"))
    damaged.write_bytes(damaged.read_bytes()[:-30])
    found = squares(tmp_path, work := Squares())
    assert work.asked == [3, 9]
    assert list(found["square"]) == [i**2 for i in range(10)]
    assert list(found["word"]) == list(squares(None, Squares())["word"])


def test_a_step_runs_once(tmp_path):
    for value in 1, 2:
        with running("steps", {}, tmp_path) as runner:
            assert runner.once("step", lambda value=value: {"value": value})["value"] == 1


def test_it_refuses_a_folder_that_is_not_its_own(tmp_path):
    squares(tmp_path / "a", Squares())
    with pytest.raises(InputError, match="seed is 0 there and 1 here"):
        squares(tmp_path / "a", Squares(), seed=1)
    with pytest.raises(InputError, match="other files"):
        squares(tmp_path, Squares())
    with pytest.raises(InputError, match="is a file"):
        squares(tmp_path / "a" / "study.json", Squares())
    with running("squares", {"seed": 0}, tmp_path / "a"), pytest.raises(InputError, match="anoth"):
        squares(tmp_path / "a", Squares())
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_study_that_fails_at_once_leaves_no_trace(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        squares(tmp_path / "a", Squares(dies_at=0))
    assert not list(tmp_path.iterdir())


def test_a_study_that_keeps_files_beside_its_work_can_fail_twice_and_resume(tmp_path):
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), running("demo", {}, tmp_path):
            (tmp_path / "train.csv").touch()
            raise KeyboardInterrupt
    with running("demo", {}, tmp_path):
        assert (tmp_path / "train.csv").exists()
