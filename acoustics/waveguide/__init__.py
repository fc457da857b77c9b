"""The depth equation of a level ocean, and the two ways of summing it over range.

With x = k² for a horizontal wavenumber k, pressure u(z) obeys ρ(u′/ρ)′ = (x − ω²/c²) u. It is zero
at the surface, and falls as exp(−γz) in the half-space, where γ² = x − ω²/c².
"""
