"""Matched-field processing: find a source by comparing its field with simulated ones."""

from seaduct.localize.matched.ambiguity import ambiguity
from seaduct.localize.matched.match import match
from seaduct.localize.matched.matcher import Matcher

__all__ = ["Matcher", "ambiguity", "match"]
