"""The command line, figures and reports."""
