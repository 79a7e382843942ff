"""Every random step takes its own seed from the run's, so order and worker count change nothing."""

from hashlib import blake2b

import numpy as np


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 32-bit seed that depends on ``seed`` and on what it is for."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest())


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *purpose))
