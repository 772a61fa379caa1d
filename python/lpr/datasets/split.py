"""Splits data by vehicle, so that validation never sees a plate that training saw."""

import hashlib


def vehicle_group(text: str) -> str:
    """Name a vehicle by its plate, whatever the labeller made of case, separators, O and 0."""
    return "".join(filter(str.isalnum, text)).upper().replace("O", "0")


def is_held_out(group: str) -> bool:
    """Whether a vehicle is among the one in eight kept for validation, in every set and on every run."""
    return hashlib.sha256(group.encode()).digest()[0] % 8 == 0
