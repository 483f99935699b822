"""Installs the top-level folders as subpackages of one `bytecite` package."""

from setuptools import find_packages, setup

LAYERS = ("schemas", "store", "sources", "transforms", "pipelines", "cli")
ROOTS = {"bytecite": "core"} | {f"bytecite.{layer}": layer for layer in LAYERS}
DATA = ("css", "html", "js", "json", "scm", "toml", "txt")

setup(
    package_dir=ROOTS,
    packages=[
        *ROOTS,
        *(f"{package}.{inner}" for package, root in ROOTS.items() for inner in find_packages(root)),
    ],
    package_data={"": ["py.typed", *(f"**/*.{kind}" for kind in DATA)]},
)
