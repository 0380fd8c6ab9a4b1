"""One private, lasting, searchable memory for all of your coding agents. Start with `vibemem.open`."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that `--help` and the parse workers stay light.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
