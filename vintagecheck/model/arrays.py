"""Names for the numpy arrays that pass between stages, and the indexes of the two vintages."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Mask = NDArray[np.bool_]

OLD, NEW = 0, 1
SIDE_NAMES = ("old", "new")
