"""The versions that must agree across a cluster, for marks to be the same wherever a job runs."""

from __future__ import annotations

import sys
from importlib import metadata


def installed_versions(names: list[str]) -> dict[str, str]:
    """By distribution. A name may be a distribution's or one of its modules'. Unknown ones are left out."""
    providers = metadata.packages_distributions()
    versions = {"python": "{}.{}".format(*sys.version_info)}
    for name in names:
        module = name.partition(":")[0].partition(".")[0]
        for distribution in [] if module in sys.stdlib_module_names else providers.get(module, [name]):
            try:
                versions[distribution] = metadata.version(distribution)
            except metadata.PackageNotFoundError:
                continue
    return versions
