"""Runs native code on every instruction set that this machine has."""

import numpy as np

from lpr import _core


def on_every_target(function, *arguments, **options):
    """The function's result, which must be the same to the last bit on all of them."""
    active, results = _core.simd_target(), {}
    try:
        for target in _core.supported_simd_targets():
            _core.use_simd_target(target)
            results[target] = function(*arguments, **options)
    finally:
        _core.use_simd_target(active)
    for target, result in results.items():
        np.testing.assert_equal(result, results[active], err_msg=f"{target} differs from {active}")
    return results[active]
