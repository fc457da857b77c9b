import pytest

from seaduct.app.cli import main
from seaduct.scenarios import load
from seaduct.scenarios.readers import read_env, read_table


def run(*arguments):
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        if stop.code:
            raise


def test_cast_writes_the_profile_and_says_what_went(tmp_path, capsys):
    cast, out = tmp_path / "cast.txt", tmp_path / "clean.csv"
    cast.write_text("2 20\n5 -9999\n50 10\n")
    run("cast", cast, "--out", out, "--columns=depth,temperature", "--salinity=35", "--bottom=80")
    table = read_table(out)
    assert table.names == ["depth", "sound_speed"]
    assert table.numbers("depth").tolist() == [0, 2, 50, 80]
    assert table.numbers("sound_speed")[1] == pytest.approx(1521.5, abs=0.1)
    said = capsys.readouterr().err
    assert "removed 1 row with a missing value" in said and "down to 80 m" in said
    with pytest.raises(SystemExit, match="also an input"):
        run("cast", cast, "--out", cast)


def test_export_writes_the_central_ocean(tmp_path):
    run("export", "savex", "--set", "ocean.bottom=100", "--out", tmp_path / "flat.env")
    case = read_env(tmp_path / "flat.env")
    ocean = load("savex", ["ocean.bottom=100"]).ocean_at()
    assert case.ocean.seabed == ocean.seabed and case.ocean.absorption == ocean.absorption
    assert case.ocean.profile.at([0, 35, 100]) == pytest.approx(ocean.profile.at([0, 35, 100]))
    assert case.frequencies.size == 81 and case.receiver_depths.size == 16
    assert case.ranges[[0, -1]].tolist() == [1000, 9000] and case.source_depths == 5


def test_export_follows_the_chart_to_a_mooring(tmp_path):
    run("export", "savex", "--mooring=vla2", "--range=4000", "--out", tmp_path / "path.env")
    savex = load("savex")
    bottom = read_env(tmp_path / "path.env").ocean.bottom_at(4000)
    assert bottom == pytest.approx(savex.chart.at(*savex.moorings["vla2"]))


def test_export_never_replaces_a_file_that_the_scenario_reads(tmp_path):
    run("export", "savex", "--set", "ocean.bottom=100", "--out", tmp_path / "a.env")
    (tmp_path / "s.toml").write_text('ocean = "a.env"\n[source]\nrange = 900\ndepth = 5\n')
    with pytest.raises(SystemExit, match="also an input"):
        run("export", tmp_path / "s.toml", "--frequency=50", "--out", tmp_path / "a.env")
