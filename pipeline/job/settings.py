"""What the user asked for."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from pipeline.job.counts import Counts
from pipeline.job.folder import REJECTS
from pipeline.reading.layout import ReadOptions
from pipeline.tagger_spec import TaggerSpec


@dataclass(frozen=True)
class Settings:
    inputs: tuple[str, ...]
    output: str
    tagger: TaggerSpec
    reading: ReadOptions
    tokens: bool = False
    scores: bool = False
    max_rejects: float = 0.01  # as a share of the records
    redo_changed: bool = False

    def options(self) -> dict[str, Any]:
        """All that decides what is written for a record, as JSON, by the option's name. Files are their SHA-256."""
        model, user_dict, gazetteer = self.tagger.checksums
        options = {
            "model": model,
            "user_dict": user_dict,
            "gazetteer": gazetteer,
            "types": self.tagger.types and sorted(set(self.tagger.types)),
            "match_anywhere": self.tagger.match_anywhere,
            "tokens": self.tokens,
            "scores": self.scores,
            **asdict(self.reading),
        }
        return json.loads(json.dumps(options))  # Tuples become lists, as in a plan that is read back.

    def too_many_rejects(self, counts: Counts, worst_file: str | None = None) -> str:
        reason = counts.reasons.most_common(1)[0][0]
        place = f"; many are in {worst_file}" if worst_file else ""
        remedy = "mend them"
        if reason.startswith("not valid"):
            remedy = "name the files' encoding with --encoding (such as gb18030) and --overwrite,"
        return (
            f"{counts.reject_share:.1%} of the records read were rejected (most often: {reason}{place}), "
            f"over the limit of {100 * self.max_rejects:g}%; see {self.output}/{REJECTS}, "
            f"and {remedy} or raise --max-rejects"
        )
