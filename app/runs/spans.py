"""Runs as OpenTelemetry spans: names, times and costs, never code or prompts."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from app.runs.recorder import Step, Usage
    from app.runs.store import Run

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


def export_spans(read: "Callable[[], tuple[Run, Sequence[Step]]]") -> None:
    """Send a finished run, if the standard variables name a collector."""
    if not any(map(os.environ.get, _ENDPOINTS)) or not (tracer := _tracer()):
        return
    from opentelemetry.trace import set_span_in_context

    run, steps = read()
    about = {"precedent.run": run.id, "precedent.space": run.space, "precedent.status": run.status}
    root = tracer.start_span(run.kind, start_time=_nanoseconds(run.started))
    root.set_attributes({**about, **_spent(run.usage)})  # type: ignore[dict-item]
    for step in steps:
        span = tracer.start_span(
            step.kind,
            set_span_in_context(root),
            attributes=_spent(step.usage),
            start_time=_nanoseconds(step.at - step.seconds),
        )
        span.end(_nanoseconds(step.at))
    root.end(_nanoseconds(run.started + run.seconds))


@cache
def _tracer() -> "Tracer | None":
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logging.getLogger(__name__).warning("To export spans, install precedent-review[otel].")
        return None
    service = os.environ.get("OTEL_SERVICE_NAME", "precedent")
    provider = TracerProvider(resource=Resource.create({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider.get_tracer("precedent")


def _spent(usage: "Usage") -> dict[str, float]:
    spent = {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "precedent.dollars": usage.dollars,
    }
    return {name: amount for name, amount in spent.items() if amount}


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)
