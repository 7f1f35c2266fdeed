"""The errors that bad input raises. Each names the value, the rule and the way out."""


class CamplanError(ValueError):
    """Input was refused, and nothing was changed."""


class ConfigError(CamplanError):
    """A parameter is unknown, or its value breaks a rule."""


class NoPathError(CamplanError):
    """The input is sound, but no path through it was found."""
