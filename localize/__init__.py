"""Find sources from what the hydrophones heard.

The names in `__init__.pyi` are imported when first used, so a command loads only what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
