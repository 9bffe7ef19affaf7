"""The Beam counters of tagging. They are added to for the step that is running."""

from apache_beam.metrics import Metrics


def count(name: str, amount: int) -> None:
    Metrics.counter("nerlib", name).inc(amount)


def publish(documents: int, characters: int, entities: int, rejects: int) -> None:
    count("documents", documents)
    count("characters", characters)
    count("entities", entities)
    count("rejects", rejects)
