"""The exceptions that symbell raises on purpose."""


class SymbellError(Exception):
    """Base of every error that symbell explains to its user."""


class InvalidInput(SymbellError, ValueError):
    """An argument that cannot be used as given."""


class InvalidModel(InvalidInput):
    """A model with faults, or without a part that the requested quantity needs."""


class TooLarge(SymbellError, ValueError):
    """An input or a closed form past one of the stated limits."""


class Undecided(SymbellError):
    """The answer depends on a sign or an equality that could not be settled exactly."""
