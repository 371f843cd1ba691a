"""Downloads, against a hub of our own on the loopback address."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from minicourse import RECORDS, MiniCourse

REVISION = "0123456789" * 4
FILE = "models/tiny/weights.bin"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        pinned = self.path == f"/example/tiny/resolve/{REVISION}/weights.bin"
        self.send_response(200 if pinned else 404)
        for name, value in {
            "X-Repo-Commit": REVISION,
            "ETag": '"e"',
            "Content-Length": "4",
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"tiny")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "hf")}
    server.shutdown()


@pytest.fixture
def reader(mini: MiniCourse) -> MiniCourse:
    body = 'print!("{}", std::fs::read_to_string(probe::model("tiny/weights.bin"))?);'
    mini.add_snippet("reads", body)
    return mini


def test_the_pinned_revision_comes_from_hf_endpoint_once(reader: MiniCourse, hub):
    assert "Downloading weights.bin" in reader.passes("record", **hub)
    assert '"stdout": "tiny"' in reader.read(f"{RECORDS}/reads.cpu.json")
    assert "Downloading" not in reader.passes("record", "--force", "reads", HF_HUB_OFFLINE="1")


def test_with_no_network_a_missing_model_is_named_and_not_recorded(reader: MiniCourse, hub):
    message = reader.fails("record", **hub, HF_HUB_OFFLINE="1")
    assert "Cannot download weights.bin of example/tiny" in message
    assert "HF_ENDPOINT" in message
    assert not (reader.root / RECORDS / "reads.cpu.json").exists()


def test_a_wrong_file_is_refused_and_kept(reader: MiniCourse):
    reader.write(FILE, "tin")
    assert f"{FILE} is not the file that models.toml pins" in reader.fails("record")
    assert reader.read(FILE) == "tin"


def test_a_new_pin_stales_the_record(reader: MiniCourse):
    reader.write(FILE, "tiny")
    reader.passes("record")
    reader.replace("models.toml", '"weights.bin" = "', '"weights.bin" = "0')
    assert "candle/demo/reads is stale: one of its inputs changed" in reader.fails("build")
