"""The three data sets, and their three sources. Downloads come from a loopback server."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import gazebook
import pytest

from gazechain import load_dataset
from gazechain.datasets import photograph, sources, window
from gazechain.table import COLUMNS

DESIGNS = {
    "colour": (26_347, 60, 30),
    "potsdam": (28_264, 30, 35),
    "osie": (98_321, 700, 15),
    "figrim": (182_535, 630, 67),
}
CSV = b"fx,fy,duration,fixation,subject,condition,image\n1,6,7,8,1,n1,normal,9\n"


@pytest.mark.parametrize("name", DESIGNS)
def test_the_real_data_are_whole(real, name):
    table = real(name)
    assert list(table.columns) == COLUMNS and not table.attrs["simulated"]
    assert (len(table), table.image.nunique(), table.observer.nunique()) == DESIGNS[name]
    x0, x1, y0, y1 = window(name)
    assert (table.x.between(x0, x1) & table.y.between(y0, y1)).mean() > 0.97


@pytest.mark.parametrize("name", DESIGNS)
def test_simulated_data_have_the_same_design_and_say_so(monkeypatch, name):
    monkeypatch.setenv("GAZECHAIN_DATA", "simulated")
    table = load_dataset(name)
    assert table.attrs["simulated"] and photograph(1, "normal") is None
    assert (table.image.nunique(), table.observer.nunique()) == DESIGNS[name][1:]
    assert len(table) == pytest.approx(DESIGNS[name][0], rel=0.05)


def test_a_folder_without_the_data_is_an_error_that_names_the_ways(monkeypatch, tmp_path):
    monkeypatch.setenv("GAZECHAIN_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="unset.*folder.*'simulated'"):
        load_dataset("colour")
    with pytest.raises(FileNotFoundError):
        gazebook.choose_source()
    assert photograph(1, "normal") is None


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'color'.*colour, potsdam, osie"):
        load_dataset("color")


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A server for the colour table. Set its `body` to spoil the download."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(CSV)))
            self.end_headers()
            self.wfile.write(server.body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.body, server.requests = CSV, 0
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("GAZECHAIN_DATA", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sources.pooch, "os_cache", lambda _: tmp_path)
    monkeypatch.setattr(sources, "ADDRESSES", {"colour": f"http://127.0.0.1:{server.server_port}"})
    monkeypatch.setattr(sources, "CHECKSUMS", {"colour/data.csv": hashlib.sha256(CSV).hexdigest()})
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_happens_once_and_a_damaged_copy_is_replaced(host, tmp_path):
    assert load_dataset("colour").x.tolist() == load_dataset("colour").x.tolist() == [6]
    assert host.requests == 1
    (tmp_path / "colour/data.csv").write_bytes(CSV.replace(b",6,", b",5,"))
    assert load_dataset("colour").x.tolist() == [6]


@pytest.mark.parametrize(
    ("body", "error"), [(CSV[:-5], sources.Unreachable), (CSV.replace(b"6", b"5"), ValueError)]
)
def test_an_interrupted_or_corrupt_download_is_never_kept(host, tmp_path, body, error):
    host.body = body
    with pytest.raises(error):
        load_dataset("colour")
    assert not list(tmp_path.glob("colour/*"))


def test_only_the_book_falls_back_and_only_when_the_host_is_unreachable(host):
    host.body = CSV.replace(b"6", b"5")
    with pytest.raises(ValueError, match="SHA256"):
        gazebook.choose_source()
    host.shutdown()
    host.server_close()
    with pytest.raises(sources.Unreachable, match="GAZECHAIN_DATA"):
        load_dataset("colour")
    assert not sources.is_simulated()
    gazebook.choose_source()
    assert sources.is_simulated()
