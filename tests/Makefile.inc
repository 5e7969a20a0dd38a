# Jobs are compiled and launched as users do it, from an installation staged in the build tree.
STAGE = $(abs_top_builddir)/stage$(prefix)
STAGED_OSHCC = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(STAGE)/bin/oshcc -D_GNU_SOURCE -std=c23 \
	$(WARNINGS) $(CFLAGS) $(LDFLAGS) -I$(top_srcdir)

stage.stamp: $(bin_PROGRAMS) $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES) $(HEADERS) $(FILLED_IN)
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) install DESTDIR=$(abs_top_builddir)/stage >stage.log 2>&1 \
		|| { cat stage.log; exit 1; }
	@touch $@
check_DATA += stage.stamp
CLEANFILES += stage.stamp stage.log
clean-local:
	rm -rf stage

# For tests that compile the library into a program, under a sanitizer.
tests/libphoton-sources: Makefile
	$(AM_V_GEN)printf '%s\n' $(addprefix $(abs_top_srcdir)/,$(filter %.c,$(libphoton_la_SOURCES))) >$@
check_DATA += tests/libphoton-sources
CLEANFILES += tests/libphoton-sources

TEST_EXTENSIONS = .test
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export PREFIX='$(STAGE)' SOURCE='$(abs_top_srcdir)' BUILD='$(abs_top_builddir)';
EXTRA_DIST += tests/harness.sh

include tests/unit/Makefile.inc
include tests/tools/Makefile.inc
include tests/packaging/Makefile.inc
include tests/shmem/Makefile.inc
include tests/engine/Makefile.inc
include tests/diagnose/Makefile.inc
include tests/photon/Makefile.inc
include tests/verbs/Makefile.inc
include tests/lci/Makefile.inc
include tests/stress/Makefile.inc
include tests/forwarder/Makefile.inc
include tests/manual/Makefile.inc
include tests/bench/Makefile.inc
