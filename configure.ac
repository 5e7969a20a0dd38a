AC_INIT([Photon SHMEM], [0.1.0], [], [photon-shmem])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# The source is C23. Unless told, take the first compiler that is new enough.
m4_define([PHOTON_NEW_ENOUGH], [[
#if __clang__ ? __clang_major__ < 22 : __GNUC__ < 16
#error too old
#endif
]])
for candidate in gcc gcc-16 clang clang-22; do
    AS_IF([test -z "$CC" && echo 'PHOTON_NEW_ENOUGH' | $candidate -E - >/dev/null 2>&1], [CC=$candidate])
done
# Autoconf 2.71 would put an option for an older standard into CC and CXX.
ac_cv_prog_cc_c11= ac_cv_prog_cxx_cxx11=
AC_PROG_CC
AC_PROG_CPP
AC_PREPROC_IFELSE([AC_LANG_SOURCE([PHOTON_NEW_ENOUGH])], [],
    [AC_MSG_ERROR([$CC is too old: Photon SHMEM needs GCC 16 or Clang 22; install one, or name it in CC])])
AC_PROG_CXX
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_ARG_VAR([WRAPPER_CC], [the compiler that oshcc runs, if not CC])
AC_ARG_VAR([WRAPPER_CXX], [the compiler that oshc++ runs, if not CXX])

# PHOTON_DEPENDENCY(VARIABLE, OPTION, MODULES, HELP, [OTHER-MODULES]) sets VARIABLE_CFLAGS,
# VARIABLE_LIBS and HAVE_VARIABLE, and sets missing_OPTION to a reason unless it finds the library.
# One outside the linker's own folders gets an rpath, so that programs need no LD_LIBRARY_PATH.
AC_DEFUN([PHOTON_DEPENDENCY], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--with-$2@<:@=PREFIX@:>@], [$4])])
    missing_$2=
    user_path=$PKG_CONFIG_PATH
    AS_CASE([$with_$2], [""|yes|no], [], [
        AS_IF([test -d "$with_$2"], [], [AC_MSG_ERROR([--with-$2: no such directory: $with_$2])])
        with_$2=$(cd "$with_$2" && pwd)
        export PKG_CONFIG_PATH="$with_$2/lib/pkgconfig:$with_$2/lib64/pkgconfig:$PKG_CONFIG_PATH"
    ])
    AS_IF([test "$with_$2" = no], [missing_$2=--without-$2], [
        PKG_CHECK_MODULES([$1], [$3], [], [m4_ifval([$5],
            [PKG_CHECK_MODULES([$1], [$5], [], [missing_$2="pkg-config finds neither $3 nor $5"])],
            [missing_$2="pkg-config does not find $3"])])
        AS_IF([test -n "$with_$2" && test -n "$missing_$2"], [AC_MSG_ERROR([--with-$2: $missing_$2])])
    ])
    PKG_CONFIG_PATH=$user_path
    AS_CASE([$with_$2], [""|yes|no], [], [
        AS_CASE(["$$1_CFLAGS $$1_LIBS"], [*"$with_$2"*], [], [test "$with_$2" = /usr ||
            AC_MSG_ERROR([--with-$2: $with_$2 has no pkg-config file for $3; set $1_CFLAGS and $1_LIBS])])
    ])
    for flag in $$1_LIBS; do
        AS_CASE([$flag], [-L/*], [$1_LIBS="$$1_LIBS -Wl,-rpath,${flag@%:@-L}"])
    done
    AM_CONDITIONAL([HAVE_$1], [test -z "$missing_$2"])
])

PKG_PROG_PKG_CONFIG
PHOTON_DEPENDENCY([PMIX], [pmix], [pmix >= 4], [where PMIx is; it is required])
PHOTON_DEPENDENCY([HWLOC], [hwloc], [hwloc >= 2], [where hwloc is; it is required])
PHOTON_DEPENDENCY([FABRIC], [libfabric], [libfabric >= 1.17], [require the libfabric back end])
PHOTON_DEPENDENCY([VERBS], [verbs], [libibverbs >= 1.12 librdmacm], [require the verbs back end])
PHOTON_DEPENDENCY([MPI], [mpi], [ompi-c], [require libphoton-mpi], [mpich])
PHOTON_DEPENDENCY([CRITERION], [criterion], [criterion], [require the unit tests])
AS_IF([test -n "$missing_pmix"],
      [AC_MSG_ERROR([PMIx is required ($missing_pmix); install it (libpmix-dev, pmix-devel) or give --with-pmix=PREFIX])])
AS_IF([test -n "$missing_hwloc"],
      [AC_MSG_ERROR([hwloc is required ($missing_hwloc); install it (libhwloc-dev, hwloc-devel) or give --with-hwloc=PREFIX])])

# Warnings in other projects' headers are not ours to fix.
PMIX_CFLAGS=$(echo " $PMIX_CFLAGS" | sed 's/ -I/ -isystem /g')

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

# A release ships the manual's pages; a checkout makes them.
AC_CHECK_PROGS([SCDOC], [scdoc])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])
test -n "$SCDOC" || test -e "$srcdir/man/pages/redirects" || missing_scdoc="scdoc is not installed"
AM_CONDITIONAL([HAVE_MANUAL], [test -z "$missing_scdoc"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_DEFUN([PHOTON_LEFT_OUT], [AS_IF([test -n "$missing_$1"], [echo "Left out: $2 ($missing_$1)"])])
PHOTON_LEFT_OUT([libfabric], [the libfabric back end])
PHOTON_LEFT_OUT([verbs], [the verbs back end])
PHOTON_LEFT_OUT([mpi], [libphoton-mpi, which holds photon_io_init])
PHOTON_LEFT_OUT([criterion], [the unit tests])
PHOTON_LEFT_OUT([scdoc], [the manual pages])
