AC_INIT([Photon SHMEM], [0.1.0], [], [photon-shmem])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CPP
AC_PROG_CXX
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([PMIX], [pmix >= 4])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2])
PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17], [have_fabric=yes], [have_fabric=no])
PKG_CHECK_MODULES([VERBS], [libibverbs >= 1.12 librdmacm], [have_verbs=yes], [have_verbs=no])
PKG_CHECK_MODULES([MPI], [ompi-c], [have_mpi=yes],
                  [PKG_CHECK_MODULES([MPI], [mpich], [have_mpi=yes], [have_mpi=no])])
PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])
AM_CONDITIONAL([HAVE_FABRIC], [test "$have_fabric" = yes])
AM_CONDITIONAL([HAVE_VERBS], [test "$have_verbs" = yes])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

# Warnings in other projects' headers are not ours to fix.
PMIX_CFLAGS=$(echo " $PMIX_CFLAGS" | sed 's/ -I/ -isystem /g')

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_fabric" = no],
      [AC_MSG_NOTICE([left out: the libfabric back end (libfabric 1.17 or later not found), so jobs run on one machine only])])
AS_IF([test "$have_verbs" = no],
      [AC_MSG_NOTICE([left out: the verbs back end (libibverbs and librdmacm of rdma-core 35 or later not found)])])
AS_IF([test "$have_mpi" = no],
      [AC_MSG_NOTICE([left out: libphoton-mpi, which holds photon_io_init (no MPI found; set MPI_CFLAGS and MPI_LIBS)])])
AS_IF([test "$have_criterion" = no],
      [AC_MSG_NOTICE([left out: the unit tests (Criterion not found)])])
