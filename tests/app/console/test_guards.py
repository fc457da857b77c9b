from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest

from seaduct.acoustics import InputError
from seaduct.app.console.guard import Guard

JSON = {"Content_Type": "application/json"}


def status(client, path, body=None, **headers):
    try:
        client.fetch(path, body, **headers)
    except HTTPError as error:
        return error.code
    return 200


def test_only_the_consoles_own_page_is_answered(start, log):
    client = start(log, speed=0.01)
    port = urlsplit(client.url).port
    assert client.url == f"http://127.0.0.1:{port}/"
    assert status(client, "", Host=f"localhost:{port}") == 200
    assert status(client, "do/play", b"{}", Origin=client.url[:-1], **JSON) == 200
    for headers in (
        {"Host": f"other.example:{port}"},
        {"Host": f"127.0.0.1.other.example:{port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
        {"Origin": "http://other.example", "Upgrade": "websocket"},
    ):
        for path in "", "view", "wave", "export/picks.csv":
            assert status(client, path, **headers) == 403
        assert status(client, "do/play", b'{"playing": false}', **JSON, **headers) == 403
    assert status(client, "do/play", b'{"playing": false}', Content_Type="text/plain") == 415
    assert client.get()["playing"]
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert (status(client, "", **link), status(client, "view", **link)) == (200, 403)

    for path in "../server.py", "%2e%2e/server.py", "..%2fserver.py", f"{log}/log.json", "log.json":
        assert status(client, path) == 404
    for path in "export/truth.csv", "view?span=nan", "wave?from=0&to=1e6":
        assert status(client, path) == 400
    for body in b"[", b"3", b'{"time": "noon"}', b'{"time": null}':
        assert status(client, "do/seek", body, **JSON) == 400
    with pytest.raises(InputError, match="choose another with --port"):
        start(log, port=port)


def test_a_token_is_needed_once_there_is_one(start, log):
    client = start(log, speed=0.01, token="sesame")
    assert client.console.url.endswith("/?token=sesame")
    for path in "", "view", "console.js", "?token=sesam", "?token=%C3%A9":
        assert status(client, path) == 403
    assert status(client, "?token=sesame") == 200
    assert status(client, "view", Cookie=f"seaduct{urlsplit(client.url).port}=sesame") == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.0.2.7", "bridge.example"])
def test_off_loopback_there_is_always_a_token(host):
    guard = Guard(host)
    assert len(guard.token) > 20 and guard.token != Guard(host).token
    assert guard.admits(guard.token) and not guard.admits(None) and not guard.admits("")
    assert guard.refusal({"Host": "192.0.2.7:8750"}, False) is None
    assert guard.refusal({"Host": "other.example:8750"}, False)
    assert Guard("127.0.0.1").refusal({"Host": "192.0.2.7:8750"}, False)


def test_links_out_of_the_folder_are_not_followed(start, log, tmp_path):
    (tmp_path / "private.csv").write_text("secret\n")
    (log / "corrections.csv").symlink_to(tmp_path / "private.csv")
    with pytest.raises(InputError, match="is a link"):
        start(log)
