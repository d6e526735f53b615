"""Building an ONNX graph with expressions that read like NumPy's."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8
_INCLUDED = "network/"


class Graph:
    """Nodes in the order in which they were made. Each input and output has a batch axis first."""

    def __init__(self) -> None:
        self._proto = onnx.GraphProto()
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, *shape: int) -> "Value":
        self._proto.input.append(_described(name, np.float32, shape))
        return Value(self, name)

    def output(self, name: str, value: "Value", dtype: DTypeLike, *shape: int) -> None:
        self._proto.node.append(helper.make_node("Identity", [value.cast(dtype).name], [name]))
        self._proto.output.append(_described(name, dtype, shape))

    def constant(self, array: Any) -> "Value":
        """Python's floats become float64, and its integers int64."""
        name = next(self._names)
        self._proto.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return Value(self, name)

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Value":
        """A node. An operand that is not a `Value` is a constant."""
        inputs = [(x if isinstance(x, Value) else self.constant(x)).name for x in operands]
        name = next(self._names)
        self._proto.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return Value(self, name)

    def include(self, other: onnx.ModelProto, value: "Value") -> list["Value"]:
        """The outputs of another graph, which has the same opset, given `value` as its input."""
        inner = onnx.compose.add_prefix_graph(other.graph, _INCLUDED)
        self._proto.node.append(helper.make_node("Identity", [value.name], [inner.input[0].name]))
        self._proto.node.extend(inner.node)
        self._proto.initializer.extend(inner.initializer)
        return [Value(self, output.name) for output in inner.output]

    def serialized(self, metadata: dict[str, str]) -> bytes:
        graph = self._proto
        used = {name for node in graph.node for name in node.input}
        constants = [tensor for tensor in graph.initializer if tensor.name in used]
        model = helper.make_model(
            helper.make_graph(graph.node, "emitprint", graph.input, graph.output, constants),
            producer_name="emitprint",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        helper.set_model_props(model, metadata)
        return model.SerializeToString()


def _operator(name: str) -> Any:
    return lambda self, other: self.apply(name, other)


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Reductions keep their axis, so that their results broadcast."""

    graph: Graph
    name: str

    __add__, __sub__, __mul__, __truediv__ = map(_operator, ["Add", "Sub", "Mul", "Div"])
    __lt__, __gt__, __ge__ = map(_operator, ["Less", "Greater", "GreaterOrEqual"])
    __matmul__, __and__, equals = map(_operator, ["MatMul", "And", "Equal"])
    at_least, at_most = map(_operator, ["Max", "Min"])

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Value":
        return self.graph.apply(operator, self, *operands, **attributes)

    def cast(self, dtype: DTypeLike) -> "Value":
        return self.apply("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def choose(self, if_true: Any, if_false: Any) -> "Value":
        return self.apply("Where", if_true, if_false)

    def columns(self, indices: Any) -> "Value":
        return self.apply("Gather", np.asarray(indices, np.int64), axis=1)

    def at(self, columns: "Value") -> "Value":
        """From each row, the column that `columns` gives for it."""
        return self.apply("GatherElements", columns, axis=1)

    def sum(self, axis: int = 1) -> "Value":
        return self.apply("ReduceSum", np.array([axis], np.int64))

    def max(self, axis: int = 1) -> "Value":
        return self.apply("ReduceMax", axes=[axis])

    def min(self) -> "Value":
        return self.apply("ReduceMin", axes=[1])

    def argmax(self) -> "Value":
        return self.apply("ArgMax", axis=1)

    def squeezed(self, axis: int = 1) -> "Value":
        return self.apply("Squeeze", np.array([axis], np.int64))


def _described(name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])
