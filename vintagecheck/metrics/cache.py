"""The cache of one comparison: columns within a memory budget, and features that several checks request."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, Protocol

from vintagecheck.readers.column import Column


class FeatureCache:
    """Safe across threads without a lock: a race computes the same value twice."""

    def __init__(self) -> None:
        self.columns: dict[str, tuple[Column, Column]] = {}
        self.features: dict[Hashable, Any] = {}


class _HasCache(Protocol):
    @property
    def cache(self) -> FeatureCache: ...


def cache_feature[S: _HasCache, **P, R](compute: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Compute a feature once for each comparison and each tuple of further, hashable, positional arguments."""

    @wraps(compute)
    def get_feature(source: S, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        key = compute, arguments, tuple(keywords.items())
        if key not in source.cache.features:
            source.cache.features[key] = compute(source, *arguments, **keywords)
        return source.cache.features[key]

    return get_feature
