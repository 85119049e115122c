"""The tab in a real browser, behind a proxy that serves the UI under a prefix."""

import os
import re
import shutil
import threading
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import DIRECT, eventually, fetch, frame, run

from lockstep.ml import KMeans, LogisticRegression

PREFIX = "/gateway/app-1"


@pytest.fixture(scope="module")
def proxy(spark):
    ui = f"http://127.0.0.1:{urllib.parse.urlsplit(spark.sparkContext.uiWebUrl).port}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(PREFIX):
                server.strays.append(self.path)
                return self.send_error(404)
            request = urllib.request.Request(
                ui + self.path.removeprefix(PREFIX), headers={"X-Forwarded-Context": PREFIX}
            )
            try:
                with DIRECT.open(request) as answer:
                    self.send_response(200)
                    self.send_header("Content-Type", answer.headers["Content-Type"])
                    self.end_headers()
                    self.wfile.write(answer.read())
            except urllib.error.HTTPError as error:
                self.send_error(error.code)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.strays = []
        server.tab = f"http://127.0.0.1:{server.server_port}{PREFIX}/lockstep/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def browse(url, profile):
    """Returns the document as the browser has it, after its scripts."""
    names = ["chromium", "chromium-browser", "google-chrome"]
    browser = next(filter(None, map(shutil.which, names)), None)
    assert browser, "Install Chromium."
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    return run(browser, *flags, f"--user-data-dir={profile}", "--dump-dom", url)


def test_the_tab_shows_fits_and_failures_behind_a_prefix(spark, proxy, tmp_path):
    kmeans = KMeans(k=3, ranks=2, options={"timeout": "77s"})
    kmeans.fit(frame(spark))
    markup = "<img src=x onerror=document.title=42>"
    broken = frame(spark)
    broken = broken.selectExpr("features", f"raise_error('{markup}') + 0.0 as label")
    with pytest.raises(Exception, match="onerror"):
        LogisticRegression().fit(broken)
    eventually(lambda: re.search(rf"{kmeans.uid}(?s:.){{,200}}succeeded", fetch(proxy.tab)))

    page = browse(proxy.tab, tmp_path)

    assert re.search(r"<title>[^<]*Lockstep</title>", page)
    assert "&lt;img src=x onerror=document.title=42&gt;" in page
    assert '<img src="x"' not in page
    assert f'href="{PREFIX}/lockstep/"' in page
    for text in ("2 rank(s) on cpu", "timeout=77s", "allReduce", "Device memory", "<rect"):
        assert text in page
    assert set(proxy.strays) <= {"/favicon.ico"}
    link = re.search(r'href="(\.\./stages/[^"]*)"', page)[1].replace("&amp;", "&")
    assert "Details for Stage" in fetch(urllib.parse.urljoin(proxy.tab, link))


def test_a_long_fit_shows_its_iteration_as_it_goes(spark, proxy):
    # Noise has no clusters, so the centres keep moving.
    noise = spark.range(200_000).selectExpr(
        f"array({', '.join(f'randn({j})' for j in range(16))}) as features"
    )
    kmeans = KMeans(k=200, maxIter=10_000, tol=0, initMode="random", seed=1)
    row = rf"{kmeans.uid}(?s:.){{,200}}running</td>\s*<td>(\d+) of at most 10000</td>\s*<td>[\d.]+"

    def iteration():
        found = re.search(row, fetch(proxy.tab))
        return int(found[1]) if found else 0

    with ThreadPoolExecutor() as pool:
        fit = pool.submit(kmeans.fit, noise)
        try:
            first = eventually(iteration, 60)
            eventually(lambda: iteration() > first)
        finally:
            spark.sparkContext.cancelAllJobs()
        assert "cancelled" in str(fit.exception())
