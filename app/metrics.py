"""Prometheus metrics, and a log line for each request.

Figures about jobs are read from the databases at each scrape, so they cover the worker process and,
with PostgreSQL, every instance.
"""

import logging
import time
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access.rights import READ_TOKEN
from app.access.view import View
from app.service import Service

LATENCY_WINDOW_SECONDS = 900
QUANTILES = (0.5, 0.9, 0.99)
PROBES = ("/health", "/metrics")

log = logging.getLogger("app.requests")


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self.registry = CollectorRegistry()
        self.registry.register(self)
        self.requests = Histogram(
            "precedent_request_seconds",
            "Time to answer a request",
            ["route", "status"],
            registry=self.registry,
        )

    def collect(self) -> Iterator[Metric]:
        service = self._service
        stats, depths = View(service, READ_TOKEN).stats(), service.jobs.depths()
        waiting = {name: depth.jobs for name, depth in depths.items()}
        ages = {name: depth.oldest_seconds for name, depth in depths.items()}
        yield _gauges("precedent_jobs_pending", "Unfinished jobs", "queue", waiting)
        yield _gauges("precedent_oldest_job_seconds", "Age of the oldest of them", "queue", ages)
        yield GaugeMetricFamily("precedent_jobs_failed", "Jobs given up on", stats.jobs.failed)
        yield self._latencies()
        restarts = service.worker.restarts
        yield CounterMetricFamily("precedent_worker_restarts", "Workers that ended", restarts)
        silence = service.worker.silent_seconds
        yield GaugeMetricFamily("precedent_worker_silent_seconds", "Since it reported", silence)
        yield GaugeMetricFamily("precedent_glyphs", "Items in all spaces", stats.glyphs)
        usage = service.runs.totals()
        tokens = {"input": usage.input_tokens, "output": usage.output_tokens}
        yield _gauges("precedent_model_tokens", "Tokens of the kept runs", "direction", tokens)
        if snapshots := stats.snapshots:
            failing, damaged = bool(snapshots.error), len(snapshots.damaged)
            yield GaugeMetricFamily("precedent_snapshots_failing", "1 if the bucket fails", failing)
            yield GaugeMetricFamily("precedent_snapshots_damaged", "Unreadable snapshots", damaged)
            if snapshots.saved_at:
                age = time.time() - snapshots.saved_at
                yield GaugeMetricFamily("precedent_snapshot_age_seconds", "Since the last", age)

    def _latencies(self) -> Metric:
        family = GaugeMetricFamily(
            "precedent_job_seconds",
            "From enqueueing to the end, over the last 15 minutes",
            labels=["queue", "quantile"],
        )
        ended = self._service.jobs.latencies(since=time.time() - LATENCY_WINDOW_SECONDS)
        for queue in sorted({name for name, _ in ended}):
            seconds = sorted(took for name, took in ended if name == queue)
            for quantile in QUANTILES:
                family.add_metric([queue, str(quantile)], seconds[int(quantile * len(seconds))])
        return family


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class RecordRequests:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.monotonic(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            _record(scope, status, time.monotonic() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern, because a label for each path asked for would grow without bound.
    route = getattr(scope.get("route"), "path", "other")
    scope["app"].state.metrics.requests.labels(route, status).observe(seconds)
    if route not in PROBES:
        method, path = scope["method"], scope["path"]
        fields = {"requestMethod": method, "requestUrl": path, "status": status}
        fields["latency"] = f"{seconds:.3f}s"
        log.info("%s %s %d", method, path, status, extra={"httpRequest": fields})
