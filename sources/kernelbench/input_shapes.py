"""A problem's input shapes and constructor arguments, read from its syntax tree. It is never run."""

import ast
import operator
from collections import ChainMap
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from ...warehouse.model.vocabulary import precision

MAX_NUMBER = 2**53 - 1
MAX_ITEMS = 1000
_TOO_LONG = f"a sequence has more than the limit of {MAX_ITEMS} items"

_ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_CREATORS = {"rand", "randn", "zeros", "ones", "empty"}
_SHAPED_LIKE = {"rand_like", "randn_like"}
_KEEP_SHAPE = {
    "triu",
    "tril",
    "softmax",
    "log_softmax",
    "abs",
    "exp",
    "sigmoid",
    "tanh",
    "clamp",
    "contiguous",
    "cuda",
}
_CASTS = {
    "float": "fp32",
    "double": "fp64",
    "half": "fp16",
    "bfloat16": "bf16",
    "long": "int64",
    "int": "int32",
    "bool": "bool",
}
_BUILTINS: dict[str, Callable[..., Any]] = {"int": int, "float": float, "min": min, "max": max, "len": len}


class UnknownError(ValueError):
    """The value needs more than this reader evaluates."""


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    axes: tuple[str | None, ...]
    """For each dimension, the module constant that it was written as."""
    dtype: str


@dataclass(frozen=True)
class Inputs:
    tensors: dict[str, Tensor]
    init_arguments: list[tuple[str | None, Any]]
    """Each constructor argument: its variable's name, or None for an expression, and its value."""


def read_inputs(module: ast.Module) -> Inputs:
    """Raises UnknownError if the shapes cannot be known without running the file."""
    constants = _Scope(ChainMap({}))
    for statement in module.body:
        constants.run(statement)
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    if "get_inputs" not in functions:
        raise UnknownError("it has no get_inputs()")
    tensors: dict[str, Tensor] = {}
    for position, (name, value) in enumerate(constants.returned_by(functions["get_inputs"]), 1):
        if isinstance(value, UnknownError):
            raise value
        if isinstance(value, Tensor) and value.shape:
            usable = name and name.isascii() and name[0].isalpha() and name.lower() not in tensors
            tensors[name.lower() if name and usable else f"input_{position}"] = value
    if not tensors:
        raise UnknownError("get_inputs() returns no tensor")
    try:
        arguments = (
            constants.returned_by(functions["get_init_inputs"]) if "get_init_inputs" in functions else []
        )
    except UnknownError:
        arguments = []
    return Inputs(tensors, [(name, value if _is_plain(value) else None) for name, value in arguments])


class _Scope:
    """Variables, each a value or the UnknownError that reading it should raise."""

    def __init__(self, names: ChainMap[str, Any]) -> None:
        self._names = names

    def run(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets, value):
                result = self._attempt(value)
                for target in targets:
                    _bind(self._names, target, result)
            case ast.AnnAssign(target, value=ast.expr() as value):
                _bind(self._names, target, self._attempt(value))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                _bind(self._names, target, self._attempt(ast.BinOp(ast.Name(name), op, value)))
            case ast.FunctionDef() | ast.ClassDef():
                pass
            case _:
                # Whatever a loop or a branch assigns could be anything.
                _bind(self._names, statement, UnknownError(f"line {statement.lineno} is a loop or a branch"))

    def returned_by(self, function: ast.FunctionDef) -> list[tuple[str | None, Any]]:
        local = _Scope(self._names.new_child())
        for statement in function.body:
            if isinstance(statement, ast.Return) and statement.value:
                if isinstance(statement.value, ast.List | ast.Tuple):
                    return [item for node in statement.value.elts for item in local._named(node)]
                return local._named(ast.Starred(statement.value))
            if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
                break
            local.run(statement)
        raise UnknownError(f"{function.name}() does not plainly return a list")

    def _named(self, node: ast.expr) -> list[tuple[str | None, Any]]:
        if isinstance(node, ast.Starred):
            items = self._attempt(ast.Tuple([node]))
            return [(None, item) for item in (items if isinstance(items, tuple) else [items])]
        return [(node.id if isinstance(node, ast.Name) else None, self._attempt(node))]

    def _attempt(self, node: ast.expr) -> Any:
        try:
            return self._value(node)
        except UnknownError as error:
            return error
        except (ArithmeticError, TypeError, LookupError, ValueError, RecursionError) as error:
            return UnknownError(f"an expression fails with {type(error).__name__}")

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() | str() | None as value):
                return _bounded(value)
            case ast.Name(name):
                value = self._names.get(name, UnknownError(f"{name} is not a constant"))
                if isinstance(value, UnknownError):
                    raise value.with_traceback(None)
                return value
            case ast.Tuple(nodes) | ast.List(nodes):
                return _bounded(tuple(value for _, value in self._items(nodes)))
            case ast.UnaryOp(ast.USub(), operand):
                return _arithmetic(ast.Sub(), 0, self._value(operand))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _arithmetic(op, self._value(left), self._value(right))
            case ast.Subscript(sequence, index) if isinstance(items := self._value(sequence), tuple):
                return items[self._value(index)]
            case ast.Attribute(owner, "shape" | "T" as name) if isinstance(t := self._value(owner), Tensor):
                return t.shape if name == "shape" else Tensor(t.shape[::-1], t.axes[::-1], t.dtype)
            case ast.Call():
                return self._call(node)
        raise UnknownError(
            f"line {getattr(node, 'lineno', '?')} needs {type(node).__name__}, which is not evaluated"
        )

    def _items(self, nodes: list[ast.expr]) -> list[tuple[str | None, Any]]:
        """Values with `*` unpacked, each with its name if it is a bare module constant."""
        items: list[tuple[str | None, Any]] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += [(None, item) for item in self._value(node.value)]
            else:
                name = node.id if isinstance(node, ast.Name) else None
                shadowed = any(name in scope for scope in self._names.maps[:-1])
                items.append((None if shadowed else name, self._value(node)))
            if len(items) > MAX_ITEMS:
                raise UnknownError(_TOO_LONG)
        return items

    def _call(self, call: ast.Call) -> Any:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        match call.func:
            case ast.Name(name) if name in _BUILTINS and not keywords:
                return _bounded(_BUILTINS[name](*(value for _, value in self._items(call.args))))
            case ast.Attribute(ast.Name("torch"), name) if name in _CREATORS:
                return self._tensor([keywords["size"]] if "size" in keywords else call.args, keywords, "fp32")
            case ast.Attribute(ast.Name("torch"), "randint"):
                return self._tensor([keywords.get("size") or call.args[-1]], keywords, "int64")
            case ast.Attribute(ast.Name("torch"), name) if name in _KEEP_SHAPE | _SHAPED_LIKE:
                if isinstance(tensor := self._value(call.args[0]), Tensor):
                    return replace(tensor, dtype=_dtype(keywords, tensor.dtype))
            case ast.Attribute(owner, name) if name in _KEEP_SHAPE or name in _CASTS:
                if isinstance(tensor := self._value(owner), Tensor):
                    return replace(tensor, dtype=_dtype(keywords, _CASTS.get(name, tensor.dtype)))
        raise UnknownError(f"line {call.lineno} calls a function that is not evaluated")

    def _tensor(self, sizes: list[ast.expr], keywords: dict[str | None, ast.expr], dtype: str) -> Tensor:
        if len(sizes) == 1 and isinstance(sizes[0], ast.Tuple | ast.List):
            sizes = sizes[0].elts
        items = self._items(sizes)
        if len(items) == 1 and isinstance(items[0][1], tuple):
            items = [(None, size) for size in items[0][1]]
        if not all(type(size) is int and size >= 0 for _, size in items):
            raise UnknownError("a tensor's size is not a whole number")
        return Tensor(
            tuple(size for _, size in items), tuple(name for name, _ in items), _dtype(keywords, dtype)
        )


def _bind(names: MutableMapping[str, Any], target: ast.AST, value: Any) -> None:
    if isinstance(target, ast.Name):
        names[target.id] = value
    elif (
        isinstance(target, ast.Tuple | ast.List)
        and isinstance(value, tuple)
        and len(value) == len(target.elts)
    ):
        for element, item in zip(target.elts, value, strict=True):
            _bind(names, element, item)
    else:
        unknown = value if isinstance(value, UnknownError) else UnknownError("an assignment is not evaluated")
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names[node.id] = unknown


def _dtype(keywords: dict[str | None, ast.expr], default: str) -> str:
    match keywords.get("dtype"):
        case None:
            return default
        case ast.Attribute(ast.Name("torch"), name):
            return _CASTS.get(name) or precision(name)
    raise UnknownError("a dtype is not written as torch.<name>")


def _arithmetic(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(left, Tensor) or isinstance(right, Tensor):
        return _broadcast([side for side in (left, right) if isinstance(side, Tensor)], op, (left, right))
    if isinstance(left, str) or isinstance(right, str):
        raise UnknownError("arithmetic on text is not evaluated")
    # Check first: computing a huge power or sequence could hang.
    if isinstance(op, ast.Pow | ast.LShift) and abs(right) > 64:
        raise UnknownError("an exponent is over the limit of 64")
    for sequence, times in ((left, right), (right, left)):
        if isinstance(op, ast.Mult) and isinstance(sequence, tuple) and times > MAX_ITEMS:
            raise UnknownError(_TOO_LONG)
    return _bounded(_ARITHMETIC[type(op)](left, right))


def _broadcast(tensors: list[Tensor], op: ast.operator, operands: tuple[Any, Any]) -> Tensor:
    sides = [zip(tensor.shape[::-1], tensor.axes[::-1], strict=True) for tensor in tensors]
    dimensions = [max(pair, key=lambda d: d[0]) for pair in zip_longest(*sides, fillvalue=(-1, None))][::-1]
    floats = sorted(tensor.dtype for tensor in tensors if tensor.dtype.startswith(("fp", "bf")))
    promoted = isinstance(op, ast.Div) or any(isinstance(operand, float) for operand in operands)
    dtype = floats[-1] if floats else "fp32" if promoted else tensors[0].dtype
    return Tensor(tuple(size for size, _ in dimensions), tuple(name for _, name in dimensions), dtype)


def _bounded(value: Any) -> Any:
    if isinstance(value, complex) or (isinstance(value, int | float) and not abs(value) <= MAX_NUMBER):
        raise UnknownError("a number is over the limit of 2^53")
    if isinstance(value, tuple | str) and _size(value) > MAX_ITEMS:
        raise UnknownError(_TOO_LONG)
    return value


def _size(value: Any) -> int:
    if not isinstance(value, tuple):
        return len(value) if isinstance(value, str) else 1
    size = 1
    for item in value:
        if (size := size + _size(item)) > MAX_ITEMS:
            break
    return size


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float) or (isinstance(value, str) and value.isprintable())
