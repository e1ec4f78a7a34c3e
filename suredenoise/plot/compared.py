"""What the figures need of a comparison, which lives in a higher layer since it can draw itself."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from suredenoise.engine.arguments import Call


@runtime_checkable
class Compared(Protocol):
    """Rows with `method`, `result`, `risk`, `mse` and `psnr`, and the input that they came from."""

    @property
    def data(self) -> Any: ...

    @property
    def reference(self) -> Any: ...

    @property
    def noisy(self) -> Any:
        """The input's own `mse` and `psnr`."""

    @property
    def call(self) -> Call: ...

    def __iter__(self) -> Iterator[Any]: ...

    def __len__(self) -> int: ...
