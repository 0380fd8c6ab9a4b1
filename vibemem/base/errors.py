"""What can go wrong. Each message is a sentence or two that name the cause and the remedy."""


class VibememError(Exception):
    """The base of every error that vibemem raises on purpose."""


class ConfigError(VibememError):
    """A setting cannot be used."""


class InvalidInputError(VibememError, ValueError):
    """An argument, a filter or a file is not acceptable."""


class NotFoundError(VibememError, LookupError):
    """An id names nothing, or more than one thing."""


class StoreError(VibememError):
    """The database cannot be read or written."""


class BusyError(StoreError):
    """Another process is writing. Trying again later may work."""


class DamagedError(StoreError):
    """The database is damaged and needs a repair."""


class ReplacedError(StoreError):
    """The database that is open is no longer the one at its path."""


class CancelledError(VibememError):
    """The call was stopped by `Memory.interrupt`."""


class ResumeError(VibememError):
    """The agent cannot reopen this session here."""


class RevivalNeededError(ResumeError):
    """It takes a new transcript, which needs consent. The message says what would be written."""


class NoFolderError(ResumeError):
    """The folder to open it in has to be named."""


class TeamError(VibememError):
    """The team's server cannot be used. Nothing local depends on it."""


class RefusedError(TeamError):
    """The team's server cannot store these values. It may take others."""


class IncompleteError(VibememError):
    """The record has too little to rebuild a file."""
