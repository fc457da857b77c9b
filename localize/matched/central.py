"""What all the samples of a site share: expansions about its central ocean, and what they show."""

from functools import cached_property, lru_cache

import numpy as np

from seaduct.acoustics import InputError
from seaduct.acoustics.checks import Complexes, Floats
from seaduct.localize.matched.expansion import Expansion, expand, recentre
from seaduct.localize.matched.modes import Roots, solve
from seaduct.localize.matched.replica import Replica, replica
from seaduct.localize.matched.scan import Grid
from seaduct.localize.matched.site import Site
from seaduct.localize.matched.unknowns import DEPTH, OCEAN, OFFSET, RANGE, TILT

_CELL = 7500.0  # m/s: over the top frequency, five wavelengths between the kept source depths
_MEMORY = 200e6  # bytes of expansions


def _inverse_length(field: Complexes) -> Floats:
    return np.asarray(1 / np.linalg.norm(field, axis=1, keepdims=True).clip(1e-150))


class Central:
    """Expansions for each depth of source and each group of the array's shapes in `grid`."""

    def __init__(self, site: Site, grid: Grid) -> None:
        self.site, self.grid = site, grid
        each = site.frequency.size * 2 * grid.roots.gamma.shape[1] * (site.elements.size + 2)
        each *= 8 * (site.unknowns.size - OFFSET + 3)
        self._kept = lru_cache(max(int(_MEMORY / each), 2))(self._expansion)

    def expansion(self, values: Floats, whole: bool) -> Expansion:
        """The nearest to `values`, at all the frequencies or at those of the grid."""
        away = np.abs(self.grid.shapes - values[TILT : OFFSET + 1]).sum(axis=1)
        cell = (values[DEPTH] - self.grid.values[DEPTH]) * self.site.frequency[-1] / _CELL
        whole = whole and self.grid.band.size < self.site.frequency.size
        return self._kept(whole, int(self.grid.group[away.argmin()]), round(cell))

    def _expansion(self, whole: bool, group: int, cell: int) -> Expansion:
        site, values = self.site, self.grid.values.copy()
        values[RANGE], values[TILT : OFFSET + 1] = site.near, self.grid.shapes[group]
        values[DEPTH] += cell * _CELL / site.frequency[-1]
        if whole:
            return expand(site, values, np.arange(site.frequency.size), self._roots)
        return expand(site, values, self.grid.band, self.grid.roots)

    @cached_property
    def _roots(self) -> Roots:
        """Of the central ocean at every frequency. They are the same for any source and array."""
        site = self.site
        water = site.column(self.grid.values, np.arange(site.frequency.size))
        return solve(water, site.near, site.far)

    def _far_replica(self, modes: Expansion, ocean: Floats) -> Replica:
        values = self.grid.values.copy()
        values[RANGE], values[OCEAN] = self.site.unknowns.value(RANGE, 0.8), ocean
        slopes = self.site.array_slopes(values[TILT : OFFSET + 1], modes.bottom)
        return replica(self.site, modes, values, slopes)

    def cover(self) -> float:
        """About how many oceans there are in the prior that the grid's band can tell apart.

        It is Π √(1 + 4σᵢ²) over the principal changes of phase σᵢ that range can't stand in for.
        """
        unknowns, centre = self.site.unknowns, self.grid.values
        made = self._far_replica(self.expansion(centre, False), centre[OCEAN])
        inverse = _inverse_length(made.field)
        field, rates = made.field * inverse, made.rates * inverse
        rates -= (rates * field.conj()).sum(axis=2, keepdims=True) * field
        flat = rates.reshape(unknowns.size, -1).view(float) * unknowns.scale[:, None]
        along = flat[RANGE] / (np.linalg.norm(flat[RANGE]) + 1e-300)
        moved = flat[OCEAN] - np.outer(flat[OCEAN] @ along, along)
        variance = np.linalg.eigvalsh(moved @ moved.T).clip(0) / len(field)
        return float(np.prod(np.sqrt(1 + 4 * variance)))

    def error(self) -> float:
        """The mean share of Bartlett power that the expansions lose in typical oceans."""
        unknowns, losses = self.site.unknowns, []
        if not unknowns.free[OCEAN].any():
            return 0.0
        modes = self.expansion(self.grid.values, True)
        corners = np.random.default_rng(0).choice([-1.0, 1.0], (2, unknowns.size))
        for z in (*corners, *-corners):
            values = modes.values.copy()
            values[OCEAN] = unknowns.at(z)[0][OCEAN]
            try:
                exact = self._far_replica(recentre(self.site, modes, values), values[OCEAN]).field
            except InputError:
                return 1.0
            rough = self._far_replica(modes, values[OCEAN]).field
            overlap = exact * _inverse_length(exact) * rough.conj() * _inverse_length(rough)
            losses.append(1 - np.mean(np.abs(overlap.sum(axis=1)[exact.any(axis=1)]) ** 2))
        return float(np.mean(losses))
