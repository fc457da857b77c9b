"""One module a command, each with a `register(app)`.

A module imports the library inside its command's body, so that `--help` stays quick.
"""
