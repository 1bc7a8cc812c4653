"""A package, so that it outranks the stray `tests` package that a dependency installs."""
