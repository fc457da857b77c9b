import numpy as np
import pytest

from seaduct.acoustics import InputError
from seaduct.app.console.corrections import CORRECTIONS, Corrections

HEADER = "picked,time,tau_1r1,tau_21,tau_2r2,rejected\n"
TIME = "2015-06-16T08:00:01.5Z"


def saved_again(folder, text):
    (folder / CORRECTIONS).write_text(text)
    Corrections(folder).save()
    return (folder / CORRECTIONS).read_text().splitlines()[1].split(",")


def test_a_spreadsheets_units_and_ticks_are_read(tmp_path):
    header = "Picked;Time;tau_1r1 (ms);tau_21 (ms);tau_2r2 (ms);Rejected\n"
    picked, _, *cells = saved_again(tmp_path, f"{header}{TIME};{TIME};35,5;-41,25;;TRUE\n")
    assert np.datetime64(picked[:-1]) == np.datetime64(TIME[:-1])
    assert cells == ["0.0355", "-0.04125", "", "1"]


def test_a_header_alone_holds_no_corrections(tmp_path):
    (tmp_path / CORRECTIONS).write_text(HEADER)
    Corrections(tmp_path).save()
    assert not (tmp_path / CORRECTIONS).exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{TIME},,0.03,0.04,0.06,0", "line 3: a correction needs"),
        (f"{TIME},{TIME},0.03,,0.06,0", "line 3: a correction needs"),
        (f"{TIME},{TIME},0.03,0.04,0.06,maybe", "line 3: rejected must be"),
    ],
)
def test_a_row_that_lacks_its_meaning_is_refused(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        saved_again(tmp_path, f"{HEADER}{TIME},{TIME},0.03,0.04,0.06,0\n{row}\n")
