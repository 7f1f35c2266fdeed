"""Compiles kernels with numba, into a cache that cannot go stale."""

from __future__ import annotations

import gc
import hashlib
import os
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher

Array = np.ndarray
Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(r"^from (camplan_ros\.[\w.]+) import", re.MULTILINE)
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_NEVER_IN_KERNELS = {f"camplan_ros.{name}" for name in ("checks", "config", "errors", "state")}


@cache
def _fingerprint(module: str) -> str:
    """Hash of a module and of all that it imports from this package.

    Numba's own cache misses a change to a callee in another file.
    """
    if module in _NEVER_IN_KERNELS:
        return ""
    source = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text(encoding="utf-8")
    imported = "".join(_fingerprint(name) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256((source + imported).encode()).hexdigest()[:16]


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it. It is compiled into them, and so needs no way in from Python."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Or else each constant argument would get a compilation of its own."""
        return super().get_call_template(tuple(map(numba.types.unliteral, args)), kws)


class _Kernel(CPUDispatcher):
    """A kernel as Python calls it. Unpacking a Space for that takes longer to compile than most bodies do."""

    @cached_property
    def _numba_type_(self) -> Any:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self._callee = _Callee(self.py_func, targetoptions=options)  # Its type holds it only weakly.
        return numba.types.Dispatcher(self._callee)

    def compile(self, sig: Any) -> Any:
        """With the garbage collector off, which would walk the compiler's objects over and over."""
        was_on = gc.isenabled()
        gc.disable()
        try:
            return super().compile(sig)
        finally:
            if was_on:
                gc.enable()


def _compile(function: Function, **options: Any) -> Function:
    compiled = _Kernel(function, targetoptions=_OPTIONS | options)
    settings: Any = numba.config
    users_folder = settings.CACHE_DIR
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    settings.CACHE_DIR = str(Path(users_folder or home) / "camplan_ros" / _fingerprint(function.__module__))
    try:
        compiled.enable_caching()
    finally:
        settings.CACHE_DIR = users_folder
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache."""
    return _compile(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no array, and so can do without numba's reference counting.

    Counting the arrays inside a tuple costs an inner loop more than its arithmetic does.
    """
    return _compile(function, _nrt=False)


def wide_kernel(function: Function) -> Function:
    """A lean kernel whose loop the compiler may run on several items at once. No value may be NaN."""
    return _compile(function, _nrt=False, fastmath={"nnan", "nsz", "reassoc", "arcp", "contract"})
