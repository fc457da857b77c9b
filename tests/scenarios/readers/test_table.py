import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaduct.acoustics import InputError
from seaduct.scenarios.readers import read_table, replacing, write_table

CLEAN = "depth,speed\n0,1510.5\n10.5,1505\n20,1500.25\n"


@pytest.fixture
def table(tmp_path):
    def read(text, encoding="utf-8", **options):
        path = tmp_path / "t.csv"
        path.write_bytes(text.encode(encoding))
        return read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper().replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n") + ",,\n",
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        "Cast 5, off Crete\nlatitude,34.5\n\n" + CLEAN + "\nEnd of cast\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# depth speed\n0 1510.5\n# a note\n10.5 1505\n\n20 1500.25",
        "Depth (m)  Speed (m/s)\n---------  -----------\n0 1510.5\n10.5 1505\n20 1500.25\n",
        "depth,speed\nm,m/s\n0,1510.5\n10.5,1505\ndepth,speed\n20,1500.25\nTotal,4515.75\n",
        '"speed","depth"\n"1,510.5","0"\n"1,505","10.5"\n"1,500.25","20"\n',
        'depth,speed\n0,"1510,5"\n"10,5",1505\n20,"1500,25"\n',
        "depth;speed\n0;1.510,5\n10,5;1.505\n20;1\u00a0500,25\n",
        "depth\tspeed\n0\t\t1510.5\n10.5\t1505\n20\t\t1.50025D3\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, text):
    found = table(text)
    assert found.numbers("depth").tolist() == [0, 10.5, 20]
    assert found.numbers("speed").tolist() == [1510.5, 1505, 1500.25]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_kept_as_typed(table, encoding):
    found = table('site,code,x\nCafé,007,1\n#2,NA,2\n"a, b",1.50,3\n', encoding)
    assert found.text("site").tolist() == ["Café", "#2", "a, b"]
    assert found.text("code").tolist() == ["007", "NA", "1.50"]


def test_names_units_and_gaps(table):
    found = table("Time,Tau 21 [ms]\n2015-06-06T00:00:00Z,\n,n/a\n2015-06-06T00:00:05Z,4\nx,\ny,5")
    assert "tau_21" in found and found.unit("tau_21") == "ms"
    np.testing.assert_equal(found.numbers("tau_21"), [np.nan, 4, np.nan, 5])
    assert found.where(1).endswith("line 4")
    assert table("1 2 3\n4 5 6", names=["a", "b"]).numbers("b").tolist() == [2, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("depth,speed\n", "no rows of numbers"),
        ("PK\3\4\0\0binary", "not a text file"),
        ("depth,speed\n0,15o0\n1,1500\n2,1501\n", "line 2: speed is '15o0'"),
        ("depth,speed\nO,1500\n1,1500\n2,1501\n", "line 2: depth is 'O'"),
        ("depth,speed\n0,1500\n#DIV/0!,1500\n2,1501\n", "line 3: depth is '#DIV/0!'"),
        ("depth,speed\n0,1500\n1,1500\n2,fast\n", "line 4: speed is 'fast'"),
        ("depth speed\n0 1500\n1 1500\n2x 1501\n", "line 4: depth is '2x'"),
        ("depth,speed\n0,1500\n1,1500,5\n2,1501\n3,1501\n", "line 3: the row has more cells"),
        ("depth,speed\n0,5,1500,5\n1,5,1500,5\n", "4 cells, which doesn't fit"),
        ("depth t speed\n0 9 1500\n1 1500\n2 9 1501\n3 9 1501\n", "line 3: the row has fewer"),
        ("depth\tspeed\n0\t1,500\n1\t1,501\n", "decimals or thousands"),
        ("depth,sped\n0,1500\n", "is 'sped' misspelt"),
        ("depth,speed,Speed\n0,1500,1501\n", "2 columns named speed"),
        ('depth,speed\n0,1500\n1,"1500\n2,1501\n', "quote is never closed"),
    ],
)
def test_what_cannot_be_read_names_its_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        found = table(text)
        found.numbers("depth"), found.numbers("speed")


@pytest.mark.parametrize(
    "typed",
    [
        "2015-06-13T14:30:00Z",
        "2015-06-13 14:30",
        "2015-06-13T20:00:00+05:30",
        "2015/06/13 14:30:00 UTC",
        "20150613T143000",
        "13/06/2015 14:30",
        "6/13/2015 2:30 PM",
        "13.06.2015 14:30:00",
        "13 Jun 2015 14:30",
        "1434205800",
    ],
)
def test_spellings_of_a_time(table, typed):
    times = table(f"time,x\n{typed},1\n,2\n").times("time")
    assert times[0] == np.datetime64("2015-06-13T14:30") and np.isnat(times[1])


def test_a_date_apart_from_its_time(table):
    for text in "date,time,x\n2015-06-13,14:30:00,1\n", "time x\n2015-06-13 14:30:00 1\n":
        assert table(text).times("time") == np.datetime64("2015-06-13T14:30")


@pytest.mark.parametrize(
    ("typed", "message"),
    [("01/02/2024 10:00", "day or the month"), ("14:30:00", "not a date"), ("2015", "not a date")],
)
def test_a_doubtful_time_is_refused(table, typed, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        table(f"time,x\n{typed},1\n").times("time")


@given(
    st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6)), min_size=1, max_size=30),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ","), (" ", ".")]),
)
def test_any_numbers_come_back(tmp_path_factory, rows, marks):
    separator, decimal = marks
    lines = [separator.join(f"{x:.4f}".replace(".", decimal) for x in row) for row in rows]
    path = tmp_path_factory.mktemp("table") / "t.txt"
    path.write_text("\n".join(["A title", f"a{separator}b", *lines]))
    found = read_table(path)
    assert np.c_[found.numbers("a"), found.numbers("b")] == pytest.approx(np.array(rows), abs=1e-4)


def test_what_is_written_is_read_back_and_text_stays_text(tmp_path):
    names = ["=1+1", 'say "a,b"', "-5", "@home"]
    frame = pd.DataFrame(
        {
            "time": pd.to_datetime(["2015-06-06 02:00:00.5", None] * 2).tz_localize("Etc/GMT-2"),
            "name": names,
            "x": [1.25, np.nan, -3, 126.0717213],
            "n": [1, 2, 3, 2**40],
        }
    )
    path = tmp_path / "new/t.csv"
    write_table(path, frame)
    lines = path.read_text().splitlines()
    assert lines[:3] == [
        "time,name,x,n",
        "2015-06-06T00:00:00.500Z,'=1+1,1.25,1",
        ',"say ""a,b""",,2',
    ]
    found = read_table(path)
    assert found.text("name").tolist() == names
    np.testing.assert_equal(found.numbers("x"), frame["x"].to_numpy())


def test_nothing_is_lost_by_writing(tmp_path):
    path, link = tmp_path / "t.csv", tmp_path / "link.csv"
    path.write_text("mine")
    link.symlink_to(path)
    with pytest.raises(InputError, match="also an input"):
        write_table(link, {"x": [1]}, inputs=[path])
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


def test_faulty_cells_can_cost_only_their_rows(tmp_path):
    path = tmp_path / "picks.csv"
    path.write_text("time,a,b\n1432598398,1,2\n#VALUE!,3,4\n1432598399000,#DIV/0!,6\n")
    table, faulty = read_table(path), np.zeros(3, bool)
    times = np.datetime_as_string(table.times("time", faulty=faulty), "s")
    assert times.tolist() == ["2015-05-25T23:59:58", "NaT", "2015-05-25T23:59:59"]
    np.testing.assert_equal(table.numbers("a", faulty), [1, 3, np.nan])
    assert faulty.tolist() == [False, True, True]


def test_a_header_alone_and_a_line_break_in_a_cell(tmp_path):
    path = tmp_path / "picks.csv"
    path.write_text("time;tau_21\n")
    assert read_table(path, empty=True).numbers("tau_21").size == 0
    path.write_text('a,name,b\n1,"two\nlines",2\n3,one,4\n5,one,6\n')
    assert read_table(path).numbers("b").tolist() == [2, 4, 6]
