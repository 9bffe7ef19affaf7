"""What is planned and what is done in an output folder. Batch jobs, watches and streaming jobs all work through it."""

import json
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import pyarrow as pa

from nerlib.errors import NerlibError
from pipeline.job.counts import Counts
from pipeline.job.folder import MANIFEST, SUCCESS, Folder, PartName, Receipt
from pipeline.job.parts import output_schema
from pipeline.job.plan import VERSION, Plan, Task
from pipeline.job.settings import Settings
from pipeline.paths import is_remote
from pipeline.reading.columns import infer_schema
from pipeline.reading.sampling import take_sample
from pipeline.reading.sources import Source, current, is_unchanged

_SCHEMA_REACH = 2 << 20
_REMOTE_READERS = 32


class Review(NamedTuple):
    """How the input differs from the plan."""

    new: list[Source]
    redone: list[str]  # the paths of files to do again
    changed: list[str]  # and of those that have changed, but may not be done again


def sample_schema(sources: list[Source], settings: Settings) -> pa.Schema:
    options = replace(settings.reading, document="line")  # Plain text has no fields, so a line of it is enough.
    return infer_schema(take_sample(sources, options, _SCHEMA_REACH).chunks, options)


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = Folder(settings.output)
        self.plan = Plan(self.folder)
        self._receipts: dict[PartName, Receipt] = {}
        for name, value in settings.options().items():
            if self.plan.options and (planned := self.plan.options.get(name)) != value:
                raise NerlibError(
                    f"{self.folder.root} was written with another --{name.replace('_', '-')} "
                    f"({_brief(planned)}, now {_brief(value)}); give the same, another --output, or --overwrite"
                )
        self.refresh()

    def refresh(self) -> None:
        """Catches up with the workers."""
        parts = self.folder.parts()
        self.plan.refresh()
        # A worker may finish a part after its task was retired.
        retired = {part.task for part in parts if part.task < self.plan.task_count} - self.plan.tasks.keys()
        if retired:
            self.folder.delete_parts(retired.__contains__)
        parts = {part for part in parts if part.task in self.plan.tasks}
        new = sorted(parts - set(self._receipts))
        with ThreadPoolExecutor(_REMOTE_READERS if is_remote(self.folder.root) else 1) as pool:
            found = self._receipts | dict(zip(new, pool.map(self.folder.receipt, new), strict=True))
        self._receipts = {part: receipt for part in sorted(parts) if (receipt := found[part])}

    def totals(self) -> Counts:
        return Counts.total(receipt.counts for receipt in self._receipts.values())

    def pending(self) -> list[Task]:
        """The tasks that lack a part."""
        done = {
            task
            for (task, last), receipt in self._receipts.items()
            if receipt.is_last and all((task, block) in self._receipts for block in range(last))
        }
        return [task for number, task in self.plan.tasks.items() if number not in done]

    def review(self, sources: list[Source]) -> Review:
        """A file that could not be read is tried again once it is replaced, and given up once it is gone."""
        planned, failed = self.plan.sources(), self.totals().failures
        now = {source.path: source for source in sources}
        new = [source for source in sources if source.path not in planned]
        changed = [path for path in planned if path in now and not is_unchanged(planned[path], now[path])]
        gone = [path for path in failed if path not in now and not current(planned[path])]
        if self.settings.redo_changed:
            return Review(new, gone + changed, [])
        replaced = [path for path in changed if path in failed]
        return Review(new, gone + replaced, [path for path in changed if path not in failed])

    def extend(self, new: list[Source], redone: Collection[str], schema: pa.Schema | None = None) -> None:
        """Plans new files. The tasks of `redone` files are retired, and their files are planned afresh."""
        if not new and not redone:
            return
        redone = set(redone)
        retired = [task for task in self.plan.tasks.values() if redone & {piece.source.path for piece in task.pieces}]
        # Small files share a task, so the neighbours of a file that is done again are too.
        again = {piece.source: current(piece.source) for task in retired for piece in task.pieces}
        failed = self.totals().failures
        for source, now in again.items():
            if not now and source.path not in failed:
                raise NerlibError(
                    f"{source.path} is gone, and its rows share a part with a file that has changed; "
                    "put it back, or start again with --overwrite"
                )
        if self.plan.options is None:
            self.plan.begin(self.settings.options(), sample_schema(new, self.settings) if schema is None else schema)
        self.folder.delete(SUCCESS)
        sources = sorted([*new, *filter(None, again.values())])
        numbers = [task.number for task in retired]
        self.plan.extend(sources, self.settings.reading, numbers, self.settings.tagger.is_slow())
        self.refresh()

    def recover(self) -> None:
        """Clears up after an earlier run, and makes the tasks that could not read a file pending again."""
        self.folder.delete_leftovers()
        failed = {part.task for part, receipt in self._receipts.items() if receipt.counts.failures}
        if failed or self.pending():
            self.folder.delete(SUCCESS)
            self.folder.delete_parts(lambda task: task in failed or task not in self.plan.tasks)
            self.refresh()

    def problems(self) -> list[str]:
        """Why the output is not a success, even if all tasks are done."""
        totals = self.totals()
        problems = list(totals.failures.values())
        if totals.reject_share > self.settings.max_rejects:
            worst = max(self._receipts, key=lambda part: self._receipts[part].counts.rejects)
            problems.append(self.settings.too_many_rejects(totals, self.folder.most_rejected(worst)))
        return problems

    def conclude(self) -> None:
        """Writes the manifest and then, if all is done and well, _SUCCESS."""
        if self.plan.options is None:
            return
        is_success = not self.pending() and not self.problems()
        if not is_success:
            self.folder.delete(SUCCESS)
        manifest = {
            "version": VERSION,
            "nerlib": version("nerlib"),
            "model_checksum": self.plan.options["model"],
            "options": self.plan.options,
            "columns": {field.name: str(field.type) for field in output_schema(self.settings, self.plan.schema)},
            "parts": len(self._receipts),
            "totals": vars(self.totals()),
            "inputs": [source._asdict() for source in self.plan.sources().values()],
        }
        self.folder.write_json(MANIFEST, manifest, indent=1)
        if is_success:
            self.folder.write_json(SUCCESS, {})


def _brief(value: object) -> str:
    return "not given" if value is None else json.dumps(value, ensure_ascii=False)[:24]
