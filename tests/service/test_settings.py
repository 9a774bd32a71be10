"""Settings as flags, env files and mounted secrets deliver them."""

from pathlib import Path

import pytest

from support.errors import refused
from support.server import Server
from tf2mlir.service.settings import Settings


def test_bad_settings_are_named():
    with refused("bad-setting", "--workers", "TF2MLIR_MAX_UPLOAD"):
        Settings.load(workers=-1, max_upload="1,5GB")


def test_flags_win_over_variables_and_the_default_is_loopback(monkeypatch):
    for name, value in {"MAX_UPLOAD": "1.5 GiB", "WORKERS": "7", "PORT": "tcp://127.0.0.1:80", "HOST": ""}.items():
        monkeypatch.setenv(f"TF2MLIR_{name}", value)
    settings = Settings.load(workers=1)
    assert (settings.max_upload, settings.workers, settings.host, settings.port) == (3 << 29, 1, "127.0.0.1", 8000)


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("data_dir", "/srv/data\r", Path("/srv/data")),
        ("data_dir", "~/data", Path.home() / "data"),
        ("store_url", "s3://bucket/prefix\n", "s3://bucket/prefix"),
        ("database_url", "postgresql://me:a#b@db/jobs\n", "postgresql://me:a#b@db/jobs"),
        ("host", "\r", "127.0.0.1"),
        ("allow_anonymous", "true\r", True),
        ("log_level", "DEBUG\r", "debug"),
        ("quota", "5Gi\r", 5 << 30),
    ],
)
def test_a_value_as_it_is_really_written(monkeypatch, name, written, meant):
    monkeypatch.setenv(f"TF2MLIR_{name.upper()}", written)
    assert getattr(Settings.load(), name) == meant


@pytest.mark.parametrize("written", ['"/srv/data"', "'/srv/data'", "/srv/data # the large disk"])
def test_quotes_and_comments_do_not_become_part_of_a_value(monkeypatch, written):
    monkeypatch.setenv("TF2MLIR_DATA_DIR", written)
    with refused("bad-setting", "TF2MLIR_DATA_DIR", "quotes and comments"):
        Settings.load()


def test_a_misspelt_variable_is_pointed_out(tmp_path):
    others = dict.fromkeys(["TF2MLIR_MAX_UPLAOD", "TF2MLIR_ENGINE_TIMEOUT", "TF2MLIR_SERVICE_HOST"], "100")
    with Server(tmp_path, env=others, workers=0) as server:
        [warning] = [line["message"] for line in server.logs() if line["level"] == "warning"]
    assert "TF2MLIR_MAX_UPLAOD" in warning and "TF2MLIR_MAX_UPLOAD" in warning
