"""Failures that a user can mend. Each message is one sentence that names the cause and the remedy."""


class CohsparkError(Exception):
    """Any failure that is not a bug in cohspark."""


class InputError(CohsparkError):
    """A file or record cannot be read."""


class SettingsError(CohsparkError):
    """A setting or an option is unknown or out of range."""


class StatisticsError(CohsparkError):
    """A statistics folder is missing, incomplete, damaged or too new, or lacks a table."""


class BuildError(CohsparkError):
    """A Spark job could not finish, and published nothing."""
