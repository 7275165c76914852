from typing import Generic, TypeVar

T = TypeVar("T")


class Reservoir(Generic[T]):
    """The items with the lowest lots, of any number offered. Items with one lot count as one."""

    def __init__(self, size: int) -> None:
        self.size, self._limit = size, 2**64
        self._items: dict[int, T] = {}

    def wants(self, lot: int) -> bool:
        return lot < self._limit and lot not in self._items

    def add(self, lot: int, item: T) -> None:
        self._items[lot] = item
        if len(self._items) >= 2 * self.size:
            self._items = dict(sorted(self._items.items())[: self.size])
            self._limit = max(self._items)

    def items(self) -> list[T]:
        """In the order of their lots."""
        return [self._items[lot] for lot in sorted(self._items)[: self.size]]
