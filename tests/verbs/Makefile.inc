# Built by `make check`, and run by scripts/test-verbs.
if HAVE_VERBS
check_LTLIBRARIES += tests/spy.la
tests_spy_la_SOURCES = tests/verbs/spy.c tests/verbs/spy.h
tests_spy_la_CPPFLAGS = $(AM_CPPFLAGS) $(VERBS_CFLAGS)
tests_spy_la_LDFLAGS = -module -avoid-version -rpath $(pkglibdir)
tests_spy_la_LIBADD = -ldl

VERBS_BUILT = tests/verbs/peer tests/verbs/work
$(VERBS_BUILT): %: %.c tests/verbs/spy.h $(SHMEM_OBJ)/usual/common/check.o
	$(STAGED_OSHCC) -fPIC $(filter-out %.h,$^) -o $@
check_DATA += $(VERBS_BUILT)
CLEANFILES += $(VERBS_BUILT)
endif

EXTRA_DIST += $(addprefix tests/verbs/,choice.test common.sh device.test faults.test peer.c \
	without-devices work.c)
