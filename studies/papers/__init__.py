"""The papers' experiments, rerun on simulated cruises."""
