"""A property that is worked out once, for objects that belong to one thread.

Before Python 3.12, `functools.cached_property` holds one lock for all instances, so threads with a batch each would
take turns. Objects that threads share still use that one.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, function: Callable[[Any], T]) -> None:
        self.function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(f"{self.function.__name__} belongs to an instance")
        value = instance.__dict__[self.function.__name__] = self.function(instance)
        return value
