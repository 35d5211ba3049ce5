"""Gives a workflow the signature of its options class."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, get_args, get_origin


def workflow[**P, O, R](options_class: Callable[P, O]) -> Callable[[Callable[[O], R]], Callable[P, R]]:
    """Turn a function of one options object into a public function that takes that object's fields."""

    def decorate(function: Callable[[O], R]) -> Callable[P, R]:
        @wraps(function)
        def call_with_options(*args: P.args, **kwargs: P.kwargs) -> R:
            return function(options_class(*args, **kwargs))

        vars(call_with_options)["__signature__"] = _build_signature(function, options_class)
        return call_with_options

    return decorate


def workflow_with_given_arguments[**P, R](
    options_class: Callable[P, object],
) -> Callable[[Callable[[dict[str, Any]], R]], Callable[P, R]]:
    """Like `workflow`, but pass on only the given arguments that are not None, so that settings fill the rest."""

    def decorate(function: Callable[[dict[str, Any]], R]) -> Callable[P, R]:
        signature = _build_signature(function, options_class)

        @wraps(function)
        def call_with_arguments(*args: P.args, **kwargs: P.kwargs) -> R:
            arguments = signature.bind(*args, **kwargs).arguments
            return function({name: value for name, value in arguments.items() if value is not None})

        vars(call_with_arguments)["__signature__"] = signature
        return call_with_arguments

    return decorate


def _build_signature(function: Callable[..., object], options_class: Callable[..., object]) -> inspect.Signature:
    parameters = [
        parameter.replace(annotation=_strip_metadata(parameter.annotation))
        for parameter in inspect.signature(options_class).parameters.values()
    ]
    return inspect.signature(function).replace(parameters=parameters)


def _strip_metadata(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
