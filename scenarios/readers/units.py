"""The units of length that users' files may name."""

FOOT = 0.3048

METRES = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet"), FOOT),
    **dict.fromkeys(("fathom", "fathoms"), 6 * FOOT),
    "cm": 0.01,
    "km": 1000.0,
    "nmi": 1852.0,
}
"""Metres in one of each unit, by its name in lower case. A length with no unit is in metres."""
