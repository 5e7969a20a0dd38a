from pathlib import Path

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import conflicts, depends_on, license, requires, variant, version


class PhotonShmem(AutotoolsPackage):
    """OpenSHMEM 1.6, with the Photon and LCI APIs, over shared memory, libfabric and verbs."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("libfabric", default=True, description="The libfabric back end")
    variant("verbs", default=True, description="The back end for InfiniBand and RoCE")
    variant("mpi", default=False, description="libphoton-mpi, which holds photon_io_init")

    requires("platform=linux")
    conflicts("%gcc@:15")
    conflicts("%clang@:21")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")
    depends_on("m4", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("scdoc", type="build")

    depends_on("pmix@4:")
    depends_on("hwloc@2:")
    depends_on("libfabric@1.17:", when="+libfabric")
    depends_on("rdma-core@35:", when="+verbs")
    depends_on("mpi", when="+mpi")

    def configure_args(self) -> list[str]:
        arguments = [
            # CC and CXX are Spack's own wrappers, which work only inside a build.
            f"WRAPPER_CC={self.compiler.cc}",
            f"WRAPPER_CXX={self.compiler.cxx}",
            "--without-criterion",
        ]
        for name in ("libfabric", "verbs", "mpi"):
            arguments += self.with_or_without(name)
        return arguments
