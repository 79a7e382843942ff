import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from pytest import approx

from harness.cohorts import generated
from harness.cohorts.hcv import fetch, hcv
from harness.core.errors import HarnessError

CONTENT = b"a,b\r\n1,2\r\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.mark.parametrize(
    ("name", "n_features", "sizes"),
    [
        ("phenotypes", 4, [140, 140, 120]),
        ("icu", 6, [200, 200, 200]),
        ("icu_outliers", 6, [200, 200, 200, 30]),
        ("crescents", 2, [150, 150, 30]),
        ("subtypes", 30, [240, 240, 200, 120]),
    ],
)
def test_shapes_and_shares(name, n_features, sizes):
    make = getattr(generated, name)
    assert make().features.shape == (sum(sizes), n_features)
    assert make().truth.value_counts(sort=False).tolist() == sizes
    assert make(n=3 * sum(sizes)).truth.value_counts(sort=False).tolist() == [3 * s for s in sizes]
    assert len(make(n=101).features) == 101
    assert make(seed=1).features.equals(make(seed=1).features)
    assert not make(seed=1).features.equals(make(seed=2).features)


def test_distributions():
    cohort = generated.phenotypes(n=40_000)
    inflamed = cohort.features[cohort.truth == "inflammatory"]
    assert inflamed.mean().tolist() == approx([100, 15, 3.0, 14], rel=0.01)
    assert inflamed.std().tolist() == approx([15, 4, 0.4, 3], rel=0.03)
    null = generated.gaussian_null(n=40_000, n_features=3)
    assert np.cov(null.features.T) == approx(0.8 + 0.2 * np.eye(3), abs=0.03)
    assert null.truth is None


@pytest.fixture
def server(tmp_path):
    """Serves `served/` on loopback and counts the requests."""
    (tmp_path / "served").mkdir()
    (tmp_path / "served/data.csv").write_bytes(CONTENT)
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    handler = partial(Handler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}", requests
        running.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_download_happens_once(server, cache):
    address, requests = server
    for _ in range(2):
        assert fetch(f"{address}/data.csv", SHA256, "data.csv").read_bytes() == CONTENT
    assert requests == ["/data.csv"]


@pytest.mark.parametrize(("name", "cause"), [("data.csv", "checksum"), ("gone", "answered 404")])
def test_a_bad_download_is_not_kept(server, cache, name, cause):
    with pytest.raises(HarnessError, match=cause):
        hcv(url=f"{server[0]}/{name}")
    assert list(cache.iterdir()) == []


def test_without_a_network_the_message_gives_both_ways_round(cache):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(HarnessError, match=r"no network.*HARNESS_DATA.*dataset\.path"):
            hcv(url=f"http://127.0.0.1:{closed.getsockname()[1]}/hcvdat0.csv")


def test_a_changed_file_is_refused_and_left_alone(server, cache):
    cache.mkdir()
    (cache / "hcvdat0.csv").write_bytes(CONTENT)
    for source in ({"url": f"{server[0]}/data.csv"}, {"path": cache}):
        with pytest.raises(HarnessError, match="checksum differs"):
            hcv(**source)
    assert (cache / "hcvdat0.csv").read_bytes() == CONTENT


def test_hcv_arrives_whole_from_a_server(server, cache, hcv_file):
    (cache.parent / "served/hcvdat0.csv").symlink_to(hcv_file)
    cohort = hcv(url=f"{server[0]}/hcvdat0.csv", truth="Category", exclude=["Sex"])
    assert cohort.features.shape == (615, 11)
    assert cohort.features.isna().sum().sum() == 31
