"""How the engine's functions are compiled.

Numba would optimise each function, with all that it calls, and turn it into machine code. Only
kernels are ever run, so here that is done for them alone, which halves the wait. Numba has no
public way to do this, or what `cache` does, so pyproject.toml caps its version.
"""

import contextlib
import gc
from collections.abc import Callable, Hashable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numba.extending
from numba.core import codegen, compiler, types
from numba.core.compiler_lock import global_compiler_lock

from oldmaid.engine.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
_NumbaLibrary: Any = codegen.JITCodeLibrary  # these have no annotations
_NumbaCompiler: Any = compiler.Compiler
_NOT_NEEDED = {"nopython_rewrites", "with_lifting", "inline_closure_likes", "inline_inlinables"}
_NOT_NEEDED |= {"find_literally", "literal_unroll", "LiteralPropagation"}
_NOT_NEEDED |= {"make_function_op_code_to_jit_function", "rewrite_semantic_constants"}
_SMALL_INTEGERS = {types.int8, types.int16, types.int32, types.uint8, types.uint16, types.uint32}


def compiled(function: Function) -> Function:
    """Compile a small function, to be copied into the compiled functions that call it."""
    return cast(Function, _part(function, forceinline=True))


def compiled_apart(function: Function) -> Function:
    """Compile a function that runs seldom, and would crowd the registers of the hot loop."""
    return cast(Function, _part(function))


def instruction(define: Callable[..., Any]) -> Callable[..., int]:
    """A function that is written in LLVM's instructions."""
    return cast(Callable[..., int], numba.extending.intrinsic(define))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk where that is possible."""
    dispatcher = _jit(function, nogil=True, pipeline_class=_Compiler)
    cache, load_or_compile = KernelCache.of(function), dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, cache.in_turn(), contextlib.ExitStack() as afterwards:
            if gc.isenabled():  # it would go through the compiler's objects again and again
                gc.disable()
                afterwards.callback(gc.enable)
            return load_or_compile(signature)

    dispatcher._cache, dispatcher.compile = cache, compile_once
    return cast(Function, dispatcher)


class Shortcuts(dict[Hashable, Any]):
    """Compiled versions of kernels, under keys that fix their arguments' types. Calling one skips
    numba's look at those types, which takes longer than a lone table's move."""

    def add(self, key: Hashable, kernel: Any, *arguments: object) -> Any:
        self[key] = kernel.compile(tuple(map(numba.typeof, arguments)))
        return self[key]


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    # The engine never allocates, so it does without reference counts (_nrt).
    options |= {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def _part(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = _jit(function, no_cpython_wrapper=True, pipeline_class=_PartCompiler, **options)
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: template_for(_widened(args), keywords)
    return dispatcher


def _widened(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """One version of a function serves every small whole number, and every constant."""
    plain = map(types.unliteral, arguments)
    return tuple(types.int64 if kind in _SMALL_INTEGERS else kind for kind in plain)


class _Compiler(_NumbaCompiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NOT_NEEDED]
        pipeline.finalize()
        return [pipeline]


class _PartCompiler(_Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _Part(_NumbaLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel's."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0
