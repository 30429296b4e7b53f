"""A kernel bound to one case's tensors and keys."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from .errors import WrongResult
from .tensors import Framework, Placement


class Parts(tuple[int, ...]):
    """A key such as `stride` or `pad`. It is a tuple, and also gives `stride.h` and `stride["h"]`."""

    def __new__(cls, parts: Mapping[str, int]) -> "Parts":
        values: Any = parts.values()
        made = super().__new__(cls, values)
        vars(made).update(parts)
        return made

    def __getitem__(self, index: Any) -> Any:
        return vars(self)[index] if isinstance(index, str) else super().__getitem__(index)


def key_value(value: Any) -> Any:
    if isinstance(value, dict):
        return Parts(value)
    return tuple(map(key_value, value)) if isinstance(value, list) else value


@dataclasses.dataclass
class Case:
    """What the harness says of a case: see `Function::describe_call`."""

    operator_file: str
    # The tensor names that any case of the operator can have. A group is the `src` of `src0`, `src1` and so on.
    tensor_names: list[str]
    tensor_groups: list[str]
    tensors: list[Placement]
    keys: dict[str, Any]
    variables: dict[str, Any]
    threads: int
    cuda_device: int
    cuda_stream: int

    @property
    def inputs(self) -> list[Placement]:
        return [tensor for tensor in self.tensors if not tensor.is_output]

    @property
    def outputs(self) -> list[Placement]:
        return [tensor for tensor in self.tensors if tensor.is_output]


@dataclasses.dataclass
class Invocation:
    """A function with its arguments, in which a Placement stands for that tensor and a list for several."""

    function: Callable[..., object]
    arguments: list[object]
    keywords: dict[str, object] = dataclasses.field(default_factory=dict)


def invoke_by_name(function: Callable[..., object], case: Case) -> Invocation:
    """`*tensors` gets the inputs that no other parameter names, and `**keys` the keys."""
    parameters = inspect.signature(function).parameters
    tensors: dict[str, object] = dict.fromkeys(case.tensor_names)
    for stem in case.tensor_groups:
        tensors[stem] = [tensor for tensor in case.tensors if re.fullmatch(stem + r"\d+", tensor.name)]
    tensors.update({tensor.name: tensor for tensor in case.tensors})
    invocation = Invocation(function, [])
    for name, parameter in parameters.items():
        if parameter.kind == parameter.VAR_POSITIONAL:
            invocation.arguments += [tensor for tensor in case.inputs if tensor.name not in parameters]
        elif parameter.kind == parameter.VAR_KEYWORD:
            invocation.keywords |= {key: value for key, value in case.keys.items() if key not in parameters}
        elif parameter.kind == parameter.KEYWORD_ONLY:  # Here `bias` is the key, and before the star the tensor.
            invocation.keywords[name] = (case.variables | tensors | case.keys).get(name, parameter.default)
        else:
            invocation.arguments.append((case.variables | case.keys | tensors).get(name, parameter.default))
    return invocation


def shape_text(shape: Any) -> str:
    return "x".join(map(str, shape)) or "scalar"


class BoundCall:
    def __init__(self, invocation: Invocation, case: Case, framework: Framework) -> None:
        self.invocation = invocation
        self.case = case
        self.framework = framework
        self.views = {tensor.name: framework.view(tensor, case.cuda_device) for tensor in case.tensors}
        given = [*invocation.arguments, *invocation.keywords.values()]
        self.returned_outputs = [tensor for tensor in case.outputs if not any(tensor is value for value in given)]
        # In place, an input's buffer is an output's too, and may be returned.
        self.input_buffers = [(tensor.name, range(tensor.address, tensor.address + tensor.size))
                              for tensor in case.inputs if all(tensor.address != out.address for out in case.outputs)]
        # Results that have yet to be copied, each with its output's view.
        self.results: list[tuple[Any, Any]] = []

    def argument(self, value: object) -> object:
        if type(value) is Placement:
            return self.framework.alias(self.views[value.name])
        return [self.argument(item) for item in value] if type(value) is list else value

    def call(self, guards_allocations: bool) -> str | None:
        """Returns what could not be audited, if that was asked for."""
        self.results = []  # First, so that the framework can reuse their memory as it would in a program.
        arguments = [self.argument(value) for value in self.invocation.arguments]
        keywords = {name: self.argument(value) for name, value in self.invocation.keywords.items()}
        function = self.invocation.function
        if guards_allocations:
            returned = self.framework.call_guarded(lambda: function(*arguments, **keywords), self.case.cuda_device)
        else:
            returned = function(*arguments, **keywords)
        if not self.returned_outputs:
            return None
        for output, value in zip(self.returned_outputs, self.split(returned)):
            self.take_result(output, value)
        reasons = (self.framework.why_unguarded(result) for result, _ in self.results if guards_allocations)
        reason = next(filter(None, reasons), None)
        return reason and f"guards around the output that it returned: that memory was not audited, as {reason}"

    def split(self, returned: object) -> list[object]:
        names = [output.name for output in self.returned_outputs]
        if returned is None:
            raise WrongResult(f"it returned nothing, and does not take {' or '.join(names)} as a parameter")
        if isinstance(returned, dict):
            if set(returned) != set(names):
                raise WrongResult(f"it returned {', '.join(map(str, returned))}, and not {', '.join(names)}")
            return [returned[name] for name in names]
        values = list(returned) if isinstance(returned, (tuple, list)) else [returned]
        if len(values) != len(names):
            raise WrongResult(f"the outputs to return are {', '.join(names)}, but it returned {len(values)}")
        return values

    def take_result(self, output: Placement, value: object) -> None:
        framework = self.framework
        view = self.views[output.name]
        result = framework.as_plain(value)
        if result is None:
            raise WrongResult(f"it returned a {type(value).__name__} as {output.name}, which must be a plain "
                              f"{framework.tensor_class} whose elements are all computed")
        if result.shape != view.shape:
            if {tuple(result.shape), tuple(view.shape)} != {(), (1,)}:
                raise WrongResult(f"it returned {output.name} with the shape {shape_text(result.shape)}, where the "
                                  f"operator gives {shape_text(view.shape)}")
            result = result.reshape(view.shape)
        if result.dtype != view.dtype:
            raise WrongResult(f"it returned {output.name} as {result.dtype}, where the case has {view.dtype}")
        if 0 in output.shape:
            return
        address = framework.address_of(result)
        is_dense = framework.is_dense(result, output.order)
        for name, buffer in self.input_buffers:
            if address in buffer:
                # `contiguous()` gives its argument back where a case happens to need no work.
                if not is_dense and not framework.is_dense(result, sorted(output.order)):
                    raise WrongResult(f"it returned a view of its input {name} as {output.name}, and computed nothing")
                return framework.copy(result, view)
        if output.address <= address < output.address + output.size:
            if address != framework.address_of(view):
                raise WrongResult(f"it returned a part of {output.name}'s buffer that is not {output.name}")
        elif is_dense:
            self.results.append((result, view))
        else:
            framework.copy(result, view)  # This copy rearranges elements, which is work, and so it is timed.

    def copy_results(self) -> None:
        for result, view in self.results:
            self.framework.copy(result, view)
        self.results = []
