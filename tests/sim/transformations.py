"""Fivetran's transformations, as further endpoints of the Fivetran simulator.

    transformations = Transformations(fivetran)
    models = transformations.add("models", outcome="FAILED", start_delay=1)
    assert models.runs == 1
"""

import time
from dataclasses import dataclass

from sim.fivetran import refusal, success, without_nulls
from sim.fivetran_model import CREATED_AT


@dataclass
class Transformation:
    id: str
    duration: float = 0  # None runs until finish()
    outcome: str = "SUCCEEDED"
    start_delay: float = 0  # for which the previous run still shows; None until begin()
    status: str = "NEW"
    paused: bool = False
    schedule_type: str = "CRON"
    last_started_at: float = None
    last_ended_at: float = None
    runs: int = 0


class Transformations:
    def __init__(self, fivetran):
        self.fivetran = fivetran
        self.by_id = {}
        fivetran.route("GET", "/v1/transformations/{id}", self._get)
        fivetran.route("POST", "/v1/transformations/{id}/run", self._post_run)
        fivetran.route("POST", "/v1/transformations/{id}/cancel", self._post_cancel)

    def add(self, id, **fields):
        self.by_id[id] = Transformation(id, **fields)
        return self.by_id[id]

    def begin(self, transformation):
        with self.fivetran.lock:
            transformation.runs += 1
            transformation.status, transformation.last_started_at = "RUNNING", time.time()
            if transformation.duration is not None:
                self.fivetran.later(transformation.duration, self.finish, transformation)

    def finish(self, transformation, outcome=None):
        with self.fivetran.lock:
            if transformation.status == "RUNNING":
                transformation.status = outcome or transformation.outcome
                transformation.last_ended_at = time.time()

    def _find(self, id):
        if id not in self.by_id:
            raise refusal(404, "NotFound_Transformation", f"Transformation '{id}' not found")
        return self.by_id[id]

    def _get(self, request, id):
        found = self._find(id)
        return success(without_nulls({
            "id": id, "type": "DBT_CORE", "status": found.status, "paused": found.paused,
            "schedule": {"schedule_type": found.schedule_type},
            "created_at": CREATED_AT, "created_by_id": "mild_fern",
            "last_started_at": self.fivetran.stamp(found.last_started_at),
            "last_ended_at": self.fivetran.stamp(found.last_ended_at),
            "output_model_names": ["orders"]}))

    def _post_run(self, request, id):
        found = self._find(id)
        if found.start_delay is not None:
            self.fivetran.later(found.start_delay, self.begin, found)
        return success(message=f"Transformation with id '{id}' has been started")

    def _post_cancel(self, request, id):
        self.finish(self._find(id), "CANCELED")
        return success(message=f"Transformation with id '{id}' has been canceled")
