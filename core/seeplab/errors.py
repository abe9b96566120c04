"""The failures that a user can meet. Each message is one plain sentence that names the cause."""


class SeepLabError(Exception):
    """Base of every failure that is shown to the user without a traceback."""


class InputError(SeepLabError, ValueError):
    """The project, a file or an argument is wrong. It is also a ValueError.

    `field` is the dotted path of the entry at fault, or "" if there is none.

    Example:
        >>> import seeplab
        >>> try:
        ...     seeplab.demo_project().with_values({"materials.clay.k": -1})
        ... except seeplab.InputError as error:
        ...     print(error.field)
        materials.clay.k
    """

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class SolveError(SeepLabError):
    """A computation on valid input gave no trustworthy result. An unconverged solution is never returned."""


class DryWellError(SolveError):
    """A well or a flux is to take more than the ground can bring to it, so the site has no solution at that rate."""
