"""The server behind `wavelens view`. The tests in viewer/tests drive its page."""

import gzip
import http.client
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from support.product import WAVELENS, record, run, wavelens


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    script = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
    return record(tmp_path_factory.mktemp("view"), "sh", "-c", script).path


class Server:
    def __init__(self, process):
        self.process = process
        address = urlsplit(process.stdout.readline().strip())
        self.port, self.page = address.port, address.path

    def get(self, target, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("GET" if body is None else "POST", target, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, question, **headers):
        return json.loads(self.get(f"{self.page}api/{question}", **headers).body)


@contextmanager
def serving(recording, *flags, **environment):
    command = [WAVELENS, "view", recording, *flags]
    plain = {
        name: value
        for name, value in os.environ.items()
        if name not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=plain | environment) as process:
        try:
            server = Server(process)
            while server.ask("status")["generation"] == 0:
                time.sleep(0.02)
            yield server
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(recording):
    with serving(recording) as started:
        yield started


def test_it_listens_on_loopback_alone(server):
    tables = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
    rows = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{server.port:04X}")]
    assert listening == [f"0100007F:{server.port:04X}"]


def test_every_route_needs_the_token(server):
    wrong = server.page[:-2] + ("0" if server.page[-2] != "0" else "1") + "/"
    for route in ("", "main.js", "main.css", "api/run", "api/status", "api/reopen"):
        assert server.get(server.page + route).status == 200
        for prefix in ("/", wrong, server.page[:-2] + "/"):
            refused = server.get(prefix + route)
            assert refused.status == 403 and server.page[1:-1].encode() not in refused.body


@pytest.mark.parametrize(
    "host, status",
    [
        ("localhost:9", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("example.test", 403),
        ("localhost.example.test:80", 403),
        ("", 403),
    ],
)
def test_the_host_must_be_a_name_of_loopback(server, host, status):
    assert server.get(server.page, Host=host).status == status


def test_other_origins_get_nothing(server):
    assert server.get(f"{server.page}api/ask", "run", Origin="http://example.test").status == 403
    response = server.get(f"{server.page}api/ask", "run", Origin=f"http://127.0.0.1:{server.port}")
    assert response.status == 200 and "default-src 'none'" in response.getheader("Content-Security-Policy")
    assert [name for name, _ in response.getheaders() if name.lower().startswith("access-control")] == []


def test_it_serves_no_file(server, tmp_path):
    secret = tmp_path / "secret.c"
    secret.write_text("not in the recording")
    assert server.ask(f"text?file={quote(str(secret))}") == {}
    assert server.get(f"{server.page}../../..{secret}").status == 404


def test_each_server_has_its_own_token_and_a_ticket_that_works_once(server, recording, tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho "$1" > {told}.new && mv {told}.new {told}\n')
    browser.chmod(0o755)
    with serving(recording, BROWSER=str(browser)) as second:
        deadline = time.monotonic() + 30
        while not told.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        ticket = urlsplit(told.read_text().strip()).path
        assert len({ticket, second.page, server.page}) == 3 and len(second.page) == 34
        assert second.get(ticket).getheader("Location") == second.page
        assert second.get(ticket).status == 403
        second.process.send_signal(signal.SIGINT)
        assert second.process.wait(30) == 0


@pytest.mark.parametrize(
    "question, cause",
    [
        ("nothing", "no question"),
        ("flat?from=x", "'from' cannot be x"),
        ("flat?from=5&to=5", "'to' cannot be 5"),
        ("flat?tracks=0-99999999999", "'tracks' cannot be"),
        ("flat?tracks=1,0", "'tracks' cannot be"),
        ("flat?metric=gpu_time", "no metric"),
        ("flat?metric=%28", "needs a name"),
        ("neighbours", "'fn' is missing"),
        ("tree?path=7", "this recording lacks"),
        ("table?view=flat", "no table"),
        ("csv?view=flat&list=nothing", "no such list"),
    ],
)
def test_a_bad_question_gets_cause_and_remedy(server, question, cause):
    error = server.ask(question)["error"]
    assert cause in error["cause"] and error["remedy"]


def test_a_question_can_be_taken_back(server):
    server.get(f"{server.page}api/cancel", "seven")
    assert "taken back" in server.ask("flat", **{"Wavelens-Job": "seven"})["error"]["cause"]
    assert server.ask("flat", **{"Wavelens-Job": "eight"})["rows"]


def test_large_responses_are_compressed_on_request(server):
    packed = server.get(server.page + "main.js", **{"Accept-Encoding": "gzip, br"})
    assert gzip.decompress(packed.body) == server.get(server.page + "main.js").body


def test_bad_arguments(server, recording, tmp_path):
    taken = wavelens("view", recording, "--no-open", "--port", server.port, status=1)
    assert "in use" in taken.stderr and "--port" in taken.stderr and taken.stdout == ""
    assert "is not a recording" in wavelens("view", tmp_path, status=1).stderr
    (tmp_path / "empty.wlstream").touch()
    assert "nothing readable" in wavelens("view", tmp_path, "--no-open", status=1).stderr
    for port in ("65536", "80.5", "web"):
        wavelens("view", recording, "--port", port, status=2)


def test_html_export_spares_the_recording(recording):
    stream = next(recording.glob("*.wlstream"))
    wavelens("export", recording, "--format", "html", "-o", stream, status=1)
    assert not stream.read_bytes().startswith(b"<!doctype")


def test_other_commands_do_not_load_the_web_server():
    libraries = run("ldd", WAVELENS).stdout
    assert "libsqlite3" in libraries and "httplib" not in libraries and "libssl" not in libraries
