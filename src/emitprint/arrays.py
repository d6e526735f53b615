"""Names for the kinds of array that cross module boundaries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Iq: TypeAlias = NDArray[np.complex64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Tensors: TypeAlias = dict[str, NDArray[Any]]
