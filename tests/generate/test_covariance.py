import numpy as np
import pytest

from seaduct.acoustics import InputError
from seaduct.generate.covariance import is_covariance, read_covariances

FREQUENCY, DEPTH = [300.0, 100.0], [40.0, 30.0, 20.0]


def matrices(seed=0):
    rng = np.random.default_rng(seed)
    heard = rng.normal(size=(2, 3, 2)) + 1j * rng.normal(size=(2, 3, 2))
    return heard @ heard.conj().swapaxes(1, 2)


def saga(covariance):
    lines = []
    for frequency, matrix in zip(FREQUENCY, covariance, strict=True):
        lines += ["12 a title", f" {frequency}  0.0 dB", " 3", *map(str, DEPTH)]
        for (i, j), value in np.ndenumerate(matrix):
            lines.append(f"  {i + 1}  {j + 1} ({value.real:.7E},{value.imag:.7E})")
    return "\n".join(lines) + "\n"


def rebuilt(data):
    p = data.pressure.values
    return np.einsum("skfi,skfj->sfij", p, p.conj()) / p.shape[1]


@pytest.mark.parametrize(
    "respell",
    [str, lambda t: t.replace("E", "D"), lambda t: "! note\n" + t.replace("\n", "\r\n\r\n")],
)
def test_text_and_numpy_files_give_the_matrices_back_in_order(tmp_path, respell):
    (tmp_path / "a.IN").write_text(respell(saga(matrices()) + saga(matrices(1))))
    np.savez(tmp_path / "b.npz", frequency=FREQUENCY, depth=DEPTH, covariance=matrices(2))
    data = read_covariances([tmp_path / "a.IN", tmp_path / "b.npz"])
    assert data.pressure.shape == (3, 2, 2, 3) and is_covariance("a.IN")
    assert list(data.frequency) == [100, 300] and list(data.depth) == [20, 30, 40]
    expected = np.array([matrices(seed) for seed in range(3)])[:, ::-1, ::-1, ::-1]
    np.testing.assert_allclose(rebuilt(data), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("site", "text", "rank", "dead"),
    [("north_elba_1993", "elba.in", 1, []), ("asiaex_2001", "asiaexcsdm135.in", 4, [12])],
)
def test_measured_files(shared, site, text, rank, dead):
    folder = shared / "data" / site
    data = read_covariances([folder / text, folder / "covariance.npz"])
    expected = np.load(folder / "covariance.npz")["covariance"]
    assert data.sizes["snapshot"] == rank and np.flatnonzero(data.dead[0]).tolist() == dead
    assert abs(rebuilt(data) - expected).max() < 1e-5 * abs(expected).max()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (saga(matrices())[:-40], "needs each of 9 entries"),
        (saga(matrices()) + "title\n500\n3\n", "cut short"),
        (saga(matrices()).replace("30.0\n", "", 1), "3 depths"),
        (saga(np.triu(matrices())), "100 Hz isn't Hermitian"),
        (saga(-matrices()), "negative eigenvalue"),
        (saga(0 * matrices()), "all zero"),
        ("hello\n", "no covariance matrix"),
    ],
    ids=range(7),
)
def test_bad_text_is_refused(tmp_path, text, message):
    (tmp_path / "a.in").write_text(text)
    with pytest.raises(InputError, match=message):
        read_covariances(tmp_path / "a.in")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "has no covariance"),
        ({"covariance": matrices()[:, :2]}, "has the shape"),
        ({"covariance": matrices()[0]}, "a matrix for each"),
        ({"covariance": np.array([None])}, "not a NumPy archive of numbers"),
    ],
)
def test_a_bad_archive_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", frequency=FREQUENCY, depth=DEPTH, **arrays)
    with pytest.raises(InputError, match=message):
        read_covariances(tmp_path / "a.npz")
