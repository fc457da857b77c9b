import pytest

from seaduct.app.cli import main


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["generate", "savex", "--samples", "3"], "--out"),
        (["generate", "savex", "--out", "d.zarr", "--samples", "many"], "many"),
        (["genrate"], "genrate"),
    ],
)
def test_a_usage_error_is_one_line(arguments, named):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert named in stop.value.code and "\n" not in stop.value.code


def test_running_out_of_memory_is_one_line(monkeypatch):
    monkeypatch.setattr("seaduct.scenarios.printing.scenario_text", lambda *_: bytearray(2**60))
    with pytest.raises(SystemExit, match="needs more memory"):
        main(["scenario", "savex"])
