"""Keys, other sites, and what refuses to start."""

import socket

import pytest

from support.command import run
from support.errors import refused
from support.server import Server, clean_environment
from support.service_models import graph, problem, upload
from tf2mlir.ir.diagnostics import UsageError
from tf2mlir.service.run import serve
from tf2mlir.service.settings import Settings
from tf2mlir.service.web.access import Keys

MODEL = upload(graph(prefix="access"))
RED, RED_AGAIN, BLUE = {"Authorization": "Bearer r1"}, {"X-API-Key": "r2"}, {"Authorization": "bearer b1"}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("locked"), api_keys="red:r1, red:r2,blue:b1") as server:
        yield server


def test_every_route_but_the_probes_needs_a_key(locked):
    paths = locked.client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path not in ("/healthz", "/readyz")]
    assert len(routes) > 12
    for method, path in routes:
        for headers in {}, {"Authorization": "Bearer red"}, {"X-API-Key": "red:"}, {"X-API-Key": b"\xff"}:
            answer = locked.client.request(method, path, headers=headers)
            problem(answer, 401, "unauthorized")
            assert answer.headers["www-authenticate"] == "Bearer"
    assert {locked.client.get(path).status_code for path in ("/", "/docs", "/healthz", "/readyz")} == {200}


def test_a_key_sees_only_its_own(locked):
    first = locked.post("convert", MODEL, RED)
    job = f"/v1/jobs/{first.headers['x-tf2mlir-job']}"
    id = locked.client.get(job, headers=RED).json()["models"]["model"]
    model = f"/v1/models/{id}"
    for method, path in ("GET", job), ("GET", f"{job}/result"), ("DELETE", job), ("GET", model), ("DELETE", model):
        problem(locked.client.request(method, path, headers=BLUE), 404, None)
    problem(locked.post("convert", None, BLUE, model_id=id), 404, "no-such-model")
    assert [locked.client.get(path, headers=BLUE).json() for path in ("/v1/jobs", "/v1/models")] == [[], []]
    # A hit would tell that someone else has this model.
    assert locked.post("convert", MODEL, BLUE).headers["x-tf2mlir-cache"] == "miss"
    assert locked.client.delete(model, headers=BLUE).status_code == 204
    assert locked.client.get(f"{job}/result", headers=RED_AGAIN).text == first.text
    assert {line["owner"] for line in locked.logs() if line["message"] == "job succeeded"} == {"red", "blue"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_cannot_post(server, locked, headers):
    problem(server.post("convert", MODEL, headers), 403, "cross-site")
    problem(locked.client.delete("/v1/jobs/a", headers=headers | RED), 403, "cross-site")
    preflight = server.client.options("/v1/convert", headers=headers | {"Access-Control-Request-Method": "POST"})
    assert "access-control-allow-origin" not in preflight.headers


def test_our_own_page_can_post(server):
    behind_proxy = {"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.test"}
    assert [server.post("convert", MODEL, h).status_code for h in ({"Origin": server.url}, behind_proxy)] == [200, 200]


def test_a_name_that_was_pointed_at_loopback_is_refused(server, locked):
    rebound = {"Host": "other.test", "Origin": "http://other.test", "Sec-Fetch-Site": "same-origin"}
    problem(server.post("convert", MODEL, rebound), 403, "unknown-host")
    problem(server.client.get("/v1/jobs", headers=rebound), 403, "unknown-host")
    assert locked.client.get("/v1/jobs", headers=rebound | RED).status_code == 200
    for host in "localhost:8000", "[::1]:8000":
        assert server.client.get("/v1/jobs", headers={"Host": host}).status_code == 200


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({}, "no-api-key"),
        ({"api_keys": "team:"}, "bad-setting"),
        ({"api_keys": ","}, "bad-setting"),
        ({"allow_anonymous": True}, "cannot-listen"),
        ({"api_keys": "secret"}, "cannot-listen"),
    ],
)
def test_beyond_loopback_needs_a_key_or_an_opt_out(tmp_path, taken_port, settings, code):
    """The port is taken, so that nothing here ever listens beyond loopback."""
    with refused(code):
        serve(Settings(host="0.0.0.0", port=taken_port, data_dir=tmp_path, **{"api_keys": "", **settings}))


def test_s3_credentials_are_not_looked_for_unless_asked(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as cloud:
        url = f"http://127.0.0.1:{cloud.getsockname()[1]}"
        environment = clean_environment(AWS_ENDPOINT_URL=url, AWS_METADATA_ENDPOINT=url)
        done = run("worker", "--data-dir", tmp_path, "--store-url=s3://b", status=2, env=environment, timeout=120)
        assert "AWS_ACCESS_KEY_ID" in done.stderr
        cloud.setblocking(False)
        with pytest.raises(BlockingIOError):
            cloud.accept()


def test_keys_by_line_and_without_names():
    named, unnamed = Keys("red:r1\r\nblue:b#1,\r\n"), Keys("one, two")
    assert [named.owner(secret) for secret in ("r1", "b#1", "red", "")] == ["red", "blue", None, None]
    assert len({unnamed.owner(secret) for secret in ("one", "two")} - {None}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "team:hunter2 # ci",
        "#old\nhunter2",
        "team:hunter2 and more",
        "team:hunter2,x",
        "team:hunter2:x",
        '["team:hunter2"]',
        "team:hunter2é",
        "a:hunter2,b:hunter2",
    ],
)
def test_no_stray_word_becomes_a_key(text):
    with pytest.raises(UsageError, match="TF2MLIR_API_KEYS") as caught:
        Keys(text)
    assert "hunter2" not in str(caught.value)
