PHOTON_CASES = tests/shmem/common/check.c $(addprefix tests/photon/,atomics.c classes.c \
	collectives.c common.c completion.c datagrams.c life.c mixing.c refusals.c rendezvous.c threads.c)

tests/photon/cases: $(PHOTON_CASES) tests/photon/common.h stage.stamp
	$(STAGED_OSHCC) -O0 $(filter %.c,$^) -o $@
check_DATA += tests/photon/cases
CLEANFILES += tests/photon/cases

if HAVE_CRITERION
tests_unit_unit_SOURCES += tests/photon/queue.c
endif

PHOTON_TESTS = tests/photon/api.test tests/photon/start.test tests/photon/programs.test \
	tests/photon/sanitizers.test
TESTS += $(PHOTON_TESTS)
EXTRA_DIST += $(PHOTON_TESTS) $(filter tests/photon/%,$(PHOTON_CASES)) \
	$(addprefix tests/photon/,common.h common.sh generations.c beside_mpi.c)
