"""What `label` and `ignore` return: it holds in a `with` block, or while a function runs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Scope:
    def __init__(self, push: Callable[[], None], pop: Callable[[], None]) -> None:
        self._push, self._pop = push, pop

    def __enter__(self) -> None:
        self._push()

    def __exit__(self, *error: object) -> None:
        self._pop()

    def __call__(self, function: Function) -> Function:
        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from _Steps(self, function(*args, **kwargs)))

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            return await _Steps(self, function(*args, **kwargs))

        async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            inner = function(*args, **kwargs)
            resume, value = inner.asend, None
            while True:
                try:
                    item = await _Steps(self, resume(value))
                except StopAsyncIteration:
                    return
                try:
                    resume, value = inner.asend, (yield item)
                except BaseException as error:
                    resume, value = inner.athrow, error

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isasyncgenfunction(function):
            wrapper = async_generator
        return cast(Function, functools.wraps(function)(wrapper))


class _Steps:
    """Runs a generator or coroutine, and leaves the scope whenever other code gets its turn."""

    def __init__(self, scope: Scope, inner: Any) -> None:
        self._scope, self._inner = scope, inner

    def __iter__(self) -> Generator[Any, Any, Any]:
        resume, value = self._inner.send, None
        while True:
            try:
                with self._scope:
                    item = resume(value)
            except StopIteration as stop:
                return stop.value
            try:
                resume, value = self._inner.send, (yield item)
            except BaseException as error:
                resume, value = self._inner.throw, error

    __await__ = __iter__
