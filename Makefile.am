ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/include -I$(top_builddir)/include
AM_CFLAGS = -std=c23 -pthread $(WARNINGS)
# Calls inside a library are direct. Libraries find each other wherever they are moved, and stay
# loaded, since their threads and exit handlers outlive any dlclose.
LIBRARY_CFLAGS = -fno-semantic-interposition -fno-plt
# Merging the loads of two fields that were just stored apart stalls every operation.
LIBRARY_CFLAGS += -fno-tree-slp-vectorize
LIBRARY_LDFLAGS = -version-info 0:0:0 -Wl,-Bsymbolic-functions -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN'
# Or libtool would put the configured libdir before $ORIGIN, and a moved installation would load
# parts of whatever is there.
export LT_SYS_LIBRARY_PATH = :$(libdir)

# Each folder's Makefile.inc adds to these.
bin_PROGRAMS =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
include_HEADERS =
check_PROGRAMS =
check_DATA =
noinst_DATA =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh scripts
INSTALL_EXEC_HOOKS =
INSTALL_DATA_HOOKS =
UNINSTALL_HOOKS =

# As in the source, so that their links work.
guidesdir = $(docdir)/docs
examplesdir = $(docdir)/examples
dist_doc_DATA = README.md CHANGELOG.md LICENSE
dist_guides_DATA = $(sort $(wildcard $(srcdir)/docs/*.*))
dist_examples_DATA = $(sort $(wildcard $(srcdir)/examples/*.c)) examples/README.md

include transport/Makefile.inc
include transport/diagnose/Makefile.inc
include transport/api/photon/Makefile.inc
include transport/api/forwarder/Makefile.inc
include runtime/Makefile.inc
include tools/Makefile.inc
include tools/photon-forwarder/Makefile.inc
include transport/api/lci/Makefile.inc
include transport/api/charm/Makefile.inc
include packaging/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
include man/Makefile.inc

install-exec-hook: $(INSTALL_EXEC_HOOKS)
install-data-hook: $(INSTALL_DATA_HOOKS)
uninstall-hook: $(UNINSTALL_HOOKS)
