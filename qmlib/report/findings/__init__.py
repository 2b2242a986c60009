"""What a report says. The sentences are plain text, and hold the user's names as they are."""

import lazy_loader

# The names are listed in __init__.pyi, and each module loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
