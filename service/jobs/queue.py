"""The durable queue, which is DBOS. It hands each ticket to one worker, and remembers to which.

DBOS has one limit on running workflows for all processes, whatever their size. So that limit is one: the workflow that
takes a ticket starts another to run it, and then lasts until its process has room for the next.
"""

import math
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, SetWorkflowID, error

from ..storage.database import Database
from ..storage.tables import FORMAT

_APPLICATION, _QUEUE, _TAKE, _RUN = "tf2mlir", "jobs", "run_job", "run_ticket"
"""These names are part of the stored format."""
_VERSION = f"format-{FORMAT}"
"""DBOS runs only the workflows of its own version. Ours follows the format, so that jobs outlive an upgrade."""


class Ticket(NamedTuple):
    """The right to run a job once. A job that is queued again gets a new one, which voids the old."""

    job: str
    round: int


class Queue:
    """DBOS is global, so a process has one of these."""

    def __init__(self, database: Database, process: str, workers: int) -> None:
        self.workers, self._places = workers, threading.Semaphore(workers)
        serializer = DBOSPortableJSONSerializer()
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": process,
                "system_database_url": database.engine.url.render_as_string(),
                "system_database_engine": database.engine,
                "serializer": serializer,
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 0.5,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        self._client = DBOSClient(
            system_database_engine=database.engine, application_name=_APPLICATION, serializer=serializer, lazy=True
        )

    def start(self, run: Callable[[Ticket], None]) -> None:
        # Only a step may have effects, such as queueing the job again.
        @DBOS.step(name="attempt")
        def attempt(job: str, round: int) -> None:
            run(Ticket(job, round))

        @DBOS.workflow(name=_RUN)
        def run_ticket(job: str, round: int) -> None:
            try:
                attempt(job, round)
            finally:
                self._places.release()

        @DBOS.workflow(name=_TAKE)
        def _(job: str, round: int) -> None:
            self._places.acquire()
            try:
                with SetWorkflowID(f"{job}.{round}.run"):
                    DBOS.start_workflow(run_ticket, job, round)
            except BaseException:
                self._places.release()
                raise
            with self._places:
                threading.Thread(target=self._wake_when_free, daemon=True).start()

        DBOS.listen_queues([_QUEUE] if self.workers else [])
        DBOS.launch()
        if self.workers:
            DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.2, on_conflict="always_update")

    def stop(self, patience: float) -> None:
        """Take no more tickets, and wait this many seconds for those that are running."""
        self.workers = 0
        DBOS.destroy(workflow_completion_timeout_sec=math.ceil(patience))

    def put(self, connection: sa.Connection, ticket: Ticket) -> None:
        options = EnqueueOptions(
            workflow_name=_TAKE, queue_name=_QUEUE, app_version=_VERSION, workflow_id=f"{ticket.job}.{ticket.round}"
        )
        self._client.enqueue_in_transaction(connection, options, *ticket)

    def wake(self) -> None:
        """Look for work now, rather than at the next poll."""
        if self.workers:
            with suppress(error.DBOSException):
                DBOS.wake_queue(_QUEUE)

    def sweep(self, living: Callable[[], Collection[str]], lost: Callable[[Ticket], None]) -> None:
        """Report the tickets that nobody will finish, and forget them along with the finished ones."""
        states = ["PENDING", "SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        taken = DBOS.list_workflows(status=states, name=[_TAKE, _RUN], load_input=False, load_output=False)
        # Read second, so that it has every process that took one of those tickets and still lives.
        alive = living()
        over = [flow for flow in taken if flow.status != "PENDING" or flow.executor_id not in alive]
        for flow in over:
            if flow.status != "SUCCESS":
                job, round, *_ = flow.workflow_id.split(".")
                lost(Ticket(job, int(round)))
        if over:
            DBOS.delete_workflows([flow.workflow_id for flow in over])

    def _wake_when_free(self) -> None:
        """DBOS frees a workflow's place a moment after it returns, and does not say when."""
        for pause in 0.005, 0.025:
            time.sleep(pause)
            self.wake()
