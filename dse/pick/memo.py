"""Figures of subsets and images, kept in the store so that a repeated pick runs no tool."""

from collections.abc import Callable
from typing import Any

from dse import names
from dse.store.database import Store


class Memo:
    def __init__(self, store: Store, kind: str) -> None:
        self._store, self._kind = store, kind
        self.known: dict[str, Any] = store.documents(kind)

    def get(self, inputs: object, measure: Callable[[], object]) -> Any:
        """`inputs` must hold the fingerprints of all that the figures depend on."""
        key = names.digest(inputs)
        if key not in self.known:
            self.known[key] = measure()
            self._store.put_document(self._kind, key, self.known[key])
        return self.known[key]
