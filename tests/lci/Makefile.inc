# One program holds the cases of LCI and of Charm++, whose metadata LCI carries.
LCI_CASES = $(addprefix tests/lci/,collectives.c common.c common.h matching.c messages.c misuse.c \
	mixing.c objects.c threads.c) $(addprefix tests/charm/,messages.c messages.h misuse.c)

tests/lci/cases: tests/shmem/common/check.c $(LCI_CASES) stage.stamp
	$(STAGED_OSHCC) -O0 $(filter %.c,$^) -llci -o $@
check_DATA += tests/lci/cases
CLEANFILES += tests/lci/cases

if HAVE_CRITERION
tests_unit_unit_SOURCES += tests/lci/unit.c transport/api/lci/match.c
endif

LCI_TESTS = tests/lci/lci.test tests/lci/programs.test tests/lci/sanitizers.test \
	tests/charm/charm.test
TESTS += $(LCI_TESTS)
EXTRA_DIST += $(LCI_TESTS) $(LCI_CASES) tests/lci/common.sh tests/charm/own_names.c
