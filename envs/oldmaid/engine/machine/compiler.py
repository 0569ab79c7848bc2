"""How the engine's functions are compiled.

Numba would optimise each function, with all that it calls, and turn it into machine code. Only
kernels are ever run, so here that is done for them alone, which halves the wait. Unlike Python's,
an array's index is never negative. Numba has no public way to do this, or what `cache` does, so
pyproject.toml caps its version.
"""

import contextlib
import gc
from collections.abc import Callable, Hashable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numba.extending
from llvmlite import binding
from numba.core import codegen, compiler, lowering, typed_passes, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass

from oldmaid.engine.machine.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
_NumbaLibrary: Any = codegen.JITCodeLibrary  # these have no annotations
_NumbaCompiler: Any = compiler.Compiler
_NumbaLower: Any = lowering.Lower
_NOT_NEEDED = {"nopython_rewrites", "with_lifting", "inline_closure_likes", "inline_inlinables"}
_NOT_NEEDED |= {"find_literally", "literal_unroll", "LiteralPropagation"}
_NOT_NEEDED |= {"make_function_op_code_to_jit_function", "rewrite_semantic_constants"}
_SMALL_INTEGERS = {types.int8, types.int16, types.int32, types.uint8, types.uint16, types.uint32}


def compiled(function: Function) -> Function:
    """Compile a small function, to be copied into the compiled functions that call it."""
    return cast(Function, _part(function, forceinline=True))


def compiled_apart(function: Function) -> Function:
    """Compile a function that runs seldom, and would crowd the registers of the hot loop."""
    return cast(Function, _part(function, forceinline=False))  # or it would take its caller's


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


def _unsigned(kind: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([*map(_unsigned, kind.types)])
    return types.uintp if isinstance(kind, types.Integer) else kind


def _from_the_front(signature: Any) -> Any:
    target, index, *value = signature.args
    if not isinstance(target, types.Array):
        return signature
    return signature.replace(args=(target, _unsigned(index), *value))


class _Lower(_NumbaLower):  # type: ignore[misc]
    """No index counts from the end. Testing for that would keep loops from using vectors."""

    def lower_getitem(self, *given: Any) -> Any:
        return super().lower_getitem(*given[:-1], _from_the_front(given[-1]))

    def lower_setitem(self, *given: Any) -> Any:
        return super().lower_setitem(*given[:-1], _from_the_front(given[-1]))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name, lowering_class = "oldmaid_lowering", _Lower


class _Library(_NumbaLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Kernel(_Library):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self.enable_object_caching()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and "oldmaid" in function.name:
                function.linkage = "internal"  # so that arguments which go unused are dropped
        options = binding.create_pipeline_tuning_options(speed_level=3)
        # Loops over seats and classes are too short to repay the setting up of an unrolled one.
        options.loop_unrolling = options.loop_interleaving = False
        options.loop_vectorization = True
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _Part(_Library):
    """Code that is only ever linked into a kernel's."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.name in function.name and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _Compiler(_NumbaCompiler):  # type: ignore[misc]
    library: type[_Library] = _Kernel

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, about)
            for step, about in pipeline.passes
            if step.name() not in _NOT_NEEDED
        ]
        pipeline.finalize()
        return [pipeline]


class _PartCompiler(_Compiler):
    library = _Part
