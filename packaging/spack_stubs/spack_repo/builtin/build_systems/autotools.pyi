# For mypy: the part of Spack's base class that the recipe uses.
from typing import List

class _Compiler:
    cc: str
    cxx: str

class AutotoolsPackage:
    git: str
    compiler: _Compiler
    def configure_args(self) -> List[str]: ...
    def with_or_without(self, name: str) -> List[str]: ...
