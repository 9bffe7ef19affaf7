"""Which of a tagger's sources, the model, the numeric grammar or the gazetteer, gives which types."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from nerlib.compiled.pinned import pin
from nerlib.entities.gazetteer import build_gazetteer
from nerlib.entities.numeric import numeric_automaton
from nerlib.entities.overlaps import Rules
from nerlib.errors import NerlibError
from nerlib.model import Model
from nerlib.schema import NUMERIC_TYPES
from nerlib.text.codepoints import Texts, decode
from nerlib.text.markup import MARKUP_TYPES


class Sources:
    """
    Attributes:
        names: of each type number that `combine` gives. Two sources may use the same name.
        types: the names that are wanted.
        rules: for `combine`.
    """

    def __init__(
        self,
        model: Model,
        source: str,
        types: Sequence[str] | None,
        listed: tuple[pa.Array, pa.Array] | None,
        match_anywhere: bool,
        fold: Callable[[Texts], Texts],
    ) -> None:
        gazetteer, listed_types = None, []
        if listed is not None:
            numbered = listed[1].dictionary_encode()
            gazetteer = build_gazetteer(fold(decode(listed[0])), numbered.indices.to_numpy())
            listed_types = numbered.dictionary.to_pylist()
        self.needs_words = listed is not None and not match_anywhere

        own_types = model.scheme.types
        self.names = [*own_types, *NUMERIC_TYPES, *listed_types]
        usual = [*own_types, *(NUMERIC_TYPES if model.numeric else ()), *listed_types]
        self.types = tuple(dict.fromkeys(usual if types is None else self._known(types, source)))
        ruled = [
            name in self.types and name not in own_types and (model.numeric or types is not None)
            for name in NUMERIC_TYPES
        ]
        wanted = [name in self.types for name in own_types] + ruled + [name in self.types for name in listed_types]
        if model.numeric and not set(own_types) & set(NUMERIC_TYPES):
            ruled = [True] * len(ruled)  # Names yield to the grammar (美 in 5美元) whichever types are wanted.
        self.rules = pin(
            Rules(
                grammar=numeric_automaton(),
                ruled=np.array(ruled),
                gazetteer=gazetteer,
                match_anywhere=bool(match_anywhere),
                first_numeric=len(own_types),
                first_listed=len(own_types) + len(NUMERIC_TYPES),
                first_markup=len(self.names),
                wanted=np.array(wanted + [False] * len(MARKUP_TYPES)),
            )
        )

    def _known(self, types: Sequence[str], source: str) -> Sequence[str]:
        types = [name.strip() for name in types.split(",")] if isinstance(types, str) else types
        if unknown := [name for name in types if name not in self.names] or ([] if types else ["(none)"]):
            known = ", ".join(dict.fromkeys(self.names))
            raise NerlibError(f"{source} has no type {', '.join(unknown)}; choose from {known}")
        return types
