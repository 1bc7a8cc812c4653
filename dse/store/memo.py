"""Results other than records, kept in the store so that a repeated command runs no tool."""

import msgspec

from dse.store.database import Store

KIND = "memo"


class Memo:
    """A key must cover everything that its result depends on: nothing here ever goes stale."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, object] = {}

    def recall(self, key: str, kind: object) -> bool:
        """Whether the memo has this key. If so, its result is read back as the type `kind`."""
        if key not in self._known and (stored := self._store.document(KIND, key)) is not None:
            self._known[key] = msgspec.convert(stored["result"], kind, str_keys=True)
        return key in self._known

    def __getitem__(self, key: str) -> object:
        return self._known[key]

    def __setitem__(self, key: str, result: object) -> None:
        self._store.put_document(KIND, key, {"result": msgspec.to_builtins(result, str_keys=True)})
        self._known[key] = result
