"""The report of `qmlib analyze`: its findings, its tables, its page and its folder."""

import lazy_loader

# The names are listed in __init__.pyi, and each module loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
