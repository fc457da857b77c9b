import numpy as np
import pandas as pd
import pytest
import soundfile

from seaduct.acoustics import InputError
from seaduct.app.cli import build
from seaduct.app.figures.picks import plot_picks
from seaduct.generate import record
from seaduct.localize import pick

from .sea import DELAYS, START, Sea, click, ping, score

SEA = Sea(4).source(ping(), 2, interval=1)
LOG = "time,depth_1,depth_2\n2015-06-06T10:00:00Z,59,110\n2015-06-06T10:00:04Z,61,110\n"


def seaduct(*arguments):
    build()([str(argument) for argument in arguments], result_action="return_value")


def save(path, audio=SEA.audio):
    soundfile.write(path, audio / 16, SEA.rate, "PCM_24" if path.suffix == ".flac" else "PCM_16")
    return path


def test_the_command_joins_files_and_adds_the_depths(tmp_path):
    cut = 130_200  # through the second ping
    files = save(tmp_path / "a.flac", SEA.audio[:cut]), save(tmp_path / "b.flac", SEA.audio[cut:])
    (log := tmp_path / "log.csv").write_text(LOG)
    out, start = tmp_path / "picks.csv", ("--start", "2015-06-06T13:00:00+03:00")
    seaduct("pick", "palaiochora", *files, "--out", out, "--depths", log, *start)
    table = pd.read_csv(out)
    assert list(table)[:6] == ["time", *DELAYS, "depth_1", "depth_2"]
    assert table.time[0].startswith(("2015-06-06T10:00:00.30", "2015-06-06T10:00:00.29"))
    np.testing.assert_allclose(table[DELAYS], SEA.truth[DELAYS], atol=5e-5)
    np.testing.assert_allclose(table.depth_1, 59 + SEA.truth.seconds / 2, atol=0.06)

    seaduct("plot", "picks", out, *files, "--out", tmp_path / "picks.svg", "--row", 2, *start)
    assert "Row 2" in (tmp_path / "picks.svg").read_text()


def test_the_figure_shows_the_arrivals_where_they_were_picked(tmp_path):
    path = save(tmp_path / "a.wav")
    picks = pick("palaiochora", path)
    rear = plot_picks(picks, path).axes[-1]
    milliseconds, level = rear.lines[0].get_data()
    echo = 1e3 * picks.tau_2r2[2]
    loud = milliseconds[level > 12]
    np.testing.assert_allclose([loud.min(), loud[loud > 10].min()], [0, echo], atol=0.5)
    with pytest.raises(InputError, match="doesn't cover"):
        plot_picks(picks, path, start="2020-01-01")
    with pytest.raises(InputError, match="no pick has source 2"):
        plot_picks(picks, path, source=2)


def test_channels_may_be_chosen(tmp_path):
    path = save(tmp_path / "a.wav", SEA.audio[:, [1, 1, 0]])
    with pytest.raises(InputError, match=r"has 3; name the front and the rear"):
        pick("palaiochora", path)
    assert score(pick("palaiochora", path, start=START, channels=(3, 1)), SEA.truth)["found"] == 1


@pytest.mark.parametrize("depth", [200, 800], ids=["both echoes found", "one echo too late"])
def test_swapped_channels_are_refused_unless_they_are_named(tmp_path, depth):
    sea = Sea(6).source(click(), 12, (1200, 60, depth), interval=0.7)
    path = save(tmp_path / "a.wav", sea.audio[:, ::-1])
    with pytest.raises(InputError, match="--channels 2 1"):
        pick("palaiochora", path)
    assert score(pick("palaiochora", path, start=START, channels=(2, 1)), sea.truth)["found"] == 1
    assert len(pick("palaiochora", path, channels=(1, 2)))


def test_a_near_source_is_no_sign_of_swapped_channels(tmp_path):
    sea = Sea(6).source(click(), 12, (60, 0, 140), interval=0.7)
    assert len(pick("palaiochora", save(tmp_path / "a.wav", sea.audio))) == len(sea.truth)


def test_the_depth_log_of_a_folder_is_found_by_its_name(tmp_path, caplog):
    save(tmp_path / "PAM_20150606_100000_000.wav")
    (log := tmp_path / "Hydrophone Depths.CSV").write_text(LOG)
    assert pick("palaiochora", tmp_path).depth_1[0] == pytest.approx(59.15, abs=0.01)
    with pytest.raises(InputError, match="check --zone"):
        pick("palaiochora", tmp_path, zone="+03:00")
    log.write_text("time,seabed\n2015-06-06T10:00:00Z,1500\n")
    assert pick("palaiochora", tmp_path).depth_1[0] == 60
    assert "passed over" in caplog.text


def test_nothing_heard_is_an_empty_table_and_a_reason(tmp_path, caplog):
    pick("palaiochora", save(tmp_path / "a.wav", SEA.audio * [1, 0]), tmp_path / "picks.csv")
    assert pd.read_csv(tmp_path / "picks.csv").empty
    assert "Channel 2 is silent" in caplog.text


def test_inputs_that_do_not_go_together(tmp_path):
    path = save(tmp_path / "a.wav")
    (log := tmp_path / "log.csv").write_text(LOG)
    with pytest.raises(InputError, match="needs the recording's time"):
        pick("palaiochora", path, depths=log)
    with pytest.raises(InputError, match="but the audio from 2015-06-06T13:00:00Z"):
        pick("palaiochora", path, depths=log, start="2015-06-06T13:00")
    with pytest.raises(InputError, match="also an input"):
        pick("palaiochora", path, log, depths=log, start=START)
    with pytest.raises(InputError, match="a pair needs 2 channels"):
        pick("palaiochora", save(tmp_path / "mono.wav", SEA.audio[:, 0]))


@pytest.mark.parametrize(("whales", "snr", "seconds"), [(0, 20, 16), (2, 15, 6)])
def test_what_record_makes(tmp_path, whales, snr, seconds):
    overrides = {"source.range": 1200, "source.depth": 400, "signal.snr": snr}
    truth = record(
        "palaiochora", tmp_path / "log", duration=seconds, whales=whales, overrides=overrides
    )
    truth["seconds"] = (truth.time - START).dt.total_seconds()
    result = score(pick("palaiochora", tmp_path / "log"), truth)
    assert (result["found"], result["false"], result["labelled"]) == (1, 0, 1)
    assert result["rms"] < 5e-5
