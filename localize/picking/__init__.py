"""From two channels of audio to the three delays of each ping or click."""

from seaduct.localize.picking.picker import Picker
from seaduct.localize.picking.rows import Pick, pick_table
from seaduct.localize.picking.settings import Settings

__all__ = ["Pick", "Picker", "Settings", "pick_table"]
