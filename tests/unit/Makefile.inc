# Criterion tests of the parts that need no job. The engine's internals are exported from
# libphoton; the runtime's are not, so those files are compiled in.
if HAVE_CRITERION
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = tests/unit/allocator.c tests/unit/copy.c tests/unit/lane.c tests/unit/lock.c \
	tests/unit/records.c tests/unit/reduction.c \
	tests/unit/region.c tests/unit/ring.c tests/unit/settings.c tests/unit/table.c \
	tests/unit/topology.c tests/unit/random.h tests/engine/target.c tests/engine/target.h \
	runtime/allocator.c transport/backend/socket/input.c transport/backend/socket/lane.c \
	transport/backend/socket/output.c
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CRITERION_CFLAGS) $(HWLOC_CFLAGS)
tests_unit_unit_LDADD = libphoton.la $(CRITERION_LIBS)
TESTS += tests/unit/unit.test
endif
EXTRA_DIST += tests/unit/unit.test
