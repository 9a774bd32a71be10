"""Runs a node, with or without HTTP, until a signal drains it."""

import gc
import logging
import math
import signal
import socket
import time
from collections.abc import Generator
from contextlib import contextmanager
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from ..ir.diagnostics import UsageError
from .logs import log, start_logging
from .node import Node
from .settings import Settings, is_loopback, misspelt_variables, spelling
from .web.access import Keys
from .web.app import make_app, make_worker_app


def serve(settings: Settings) -> None:
    keys = Keys(settings.api_keys)
    if not (keys or settings.allow_anonymous or is_loopback(settings.host)):
        hint = f"give keys with {spelling('api_keys')}, or let anyone in with {spelling('allow_anonymous')}"
        raise UsageError("no-api-key", f"listening on {settings.host} needs an API key", hint=hint)
    with _listen(settings) as listener, _running(settings) as node:
        _Server(node, make_app(node, keys)).answer(listener)


def work(settings: Settings) -> None:
    """A worker opens a port, for health and metrics, only if it is given one."""
    if not settings.workers:
        raise UsageError("bad-setting", f"a worker needs {spelling('workers')} of 1 or more")
    if "port" in settings.model_fields_set:
        keys = Keys(settings.api_keys)
        with _listen(settings) as listener, _running(settings) as node:
            _Server(node, make_worker_app(node, keys)).answer(listener)
        return
    with _running(settings) as node:
        log("working", workers=settings.workers)
        while not node.is_draining:
            time.sleep(0.2)


class _Server(uvicorn.Server):
    def __init__(self, node: Node, app: ASGIApp) -> None:
        patience = math.ceil(node.settings.drain_timeout) + 1
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            # Longer than a load balancer's, or it would send requests into connections as they close.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=patience,
        )
        super().__init__(config)
        self.node = node

    def answer(self, listener: socket.socket) -> None:
        host, port = listener.getsockname()[:2]
        log(
            "listening", url=f"http://{f'[{host}]' if ':' in host else host}:{port}", workers=self.node.settings.workers
        )
        # A full collection of all that is loaded by now would stall every request.
        gc.freeze()
        self.run([listener])

    async def on_tick(self, counter: int) -> bool:
        return self.node.is_draining or await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        _drain(self.node)


@contextmanager
def _running(settings: Settings) -> Generator[Node]:
    start_logging(settings.log_level)
    for variable, meant in misspelt_variables(settings).items():
        log(f"{variable} is no setting and has no effect; did you mean {meant}?", level=logging.WARNING)
    node = Node(settings)
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda _number, _frame: _drain(node))
    node.start()
    try:
        yield node
    finally:
        node.stop()
        log("stopped")


def _drain(node: Node) -> None:
    """A second signal ends the wait."""
    node.drain(0 if node.is_draining else node.settings.drain_timeout)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        message = f"cannot listen on {settings.host}:{settings.port}: {str(error.strerror).partition(' (')[0]}"
        raise UsageError("cannot-listen", message, hint="choose another --host or --port") from None
    # Connections inherit it. asyncio sets it only on sockets of its own making.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
