"""Tag JSON messages from Pub/Sub, and publish them again with their entities. It needs the `gcp` extra.

    python examples/pubsub.py --subscription projects/P/subscriptions/S --topic projects/P/topics/T

Each message is an object with a `text` field. Those that cannot be tagged are logged. Other options go to Beam.
"""

import argparse
import json
import logging
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from pipeline.tagging import TagEntities


def parse(message: bytes) -> Iterator[Any]:
    try:
        yield json.loads(message)
    except ValueError as error:
        logging.warning("not JSON (%s): %r", error, message[:200])


def tag_messages(messages: beam.PCollection) -> beam.PCollection:
    tagged, rejects = messages | beam.FlatMap(parse) | TagEntities().with_rejects()
    rejects | "Log" >> beam.Map(lambda rejected: logging.warning("%s: %.200r", rejected.reason, rejected.element))
    return tagged | "Encode" >> beam.Map(lambda document: json.dumps(document).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscription", required=True)
    parser.add_argument("--topic", required=True)
    # Beam's other local runners cannot read Pub/Sub.
    parser.add_argument("--runner", default="BundleBasedDirectRunner")
    arguments, others = parser.parse_known_args()
    with beam.Pipeline(arguments.runner, PipelineOptions(others, streaming=True)) as pipeline:
        messages = pipeline | beam.io.ReadFromPubSub(subscription=arguments.subscription)
        tag_messages(messages) | beam.io.WriteToPubSub(arguments.topic)


if __name__ == "__main__":
    main()
