"""Source positions from measurements."""
