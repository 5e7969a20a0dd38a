# The OpenSHMEM suite. Sources are compiled twice: "usual" inlines the scalar calls, and "plain" is
# neither optimized, inlined nor position-independent.
SHMEM_OBJ = tests/shmem/obj
SHMEM_BIN = tests/shmem/bin
SHMEM_SUITE = common/check $(addprefix suite/,collectives contention heap helpers main names_rma \
	names_wait ordering progress queries reference routines sessions teams threads types writers)
SHMEM_SCENARIOS = common/check $(addprefix scenarios/,hangs life main memory misuse)
SHMEM_SPELLINGS = $(SHMEM_OBJ)/generics.o $(SHMEM_OBJ)/overloads.o
SHMEM_INPUTS = stage.stamp $(wildcard $(top_srcdir)/tests/shmem/*/*.h $(top_srcdir)/tests/shmem/*/*.def)
SHMEM_USUAL = -O1
SHMEM_PLAIN = -O0 -DPHOTON_SHMEM_NO_INLINE

$(SHMEM_OBJ)/usual/%.o: tests/shmem/%.c $(SHMEM_INPUTS)
	$(STAGED_OSHCC) $(SHMEM_USUAL) -c $< -o $@
$(SHMEM_OBJ)/plain/%.o: tests/shmem/%.c $(SHMEM_INPUTS)
	$(STAGED_OSHCC) $(SHMEM_PLAIN) -fno-pie -c $< -o $@
$(SHMEM_OBJ)/generics.o: tests/shmem/suite/routines.c $(SHMEM_INPUTS)
	$(STAGED_OSHCC) $(SHMEM_PLAIN) -g0 -DGENERIC -c $< -o $@
$(SHMEM_OBJ)/overloads.o: tests/shmem/suite/routines.c $(SHMEM_INPUTS)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(STAGE)/bin/oshc++ -x c++ -std=c++23 -fno-exceptions $(SHMEM_PLAIN) \
		$(filter-out %-prototypes,$(WARNINGS)) -I$(top_srcdir) -c $< -o $@

$(SHMEM_BIN)/suite: $(SHMEM_SUITE:%=$(SHMEM_OBJ)/usual/%.o) $(SHMEM_SPELLINGS)
	$(STAGED_OSHCC) $^ -o $@
$(SHMEM_BIN)/suite-plain: $(SHMEM_SUITE:%=$(SHMEM_OBJ)/plain/%.o) $(SHMEM_SPELLINGS)
	$(STAGED_OSHCC) -no-pie $^ -o $@
$(SHMEM_BIN)/scenarios: $(SHMEM_SCENARIOS:%=$(SHMEM_OBJ)/usual/%.o)
	$(STAGED_OSHCC) $^ -o $@
$(SHMEM_BIN)/scenarios-large: $(patsubst %,$(SHMEM_OBJ)/plain/%.o,$(SHMEM_SCENARIOS) scenarios/large_array)
	$(STAGED_OSHCC) -no-pie $^ -o $@

SHMEM_BUILT = $(addprefix $(SHMEM_BIN)/,suite suite-plain scenarios scenarios-large)
check_DATA += $(SHMEM_BUILT)
CLEANFILES += $(SHMEM_BUILT) $(SHMEM_OBJ)/*.o $(SHMEM_OBJ)/*/*/*.o

SHMEM_TESTS = tests/shmem/suite.test tests/shmem/properties.test tests/shmem/life.test \
	tests/shmem/memory.test tests/shmem/misuse.test tests/shmem/neighbours.test \
	tests/shmem/headers.test tests/shmem/names.test
TESTS += $(SHMEM_TESTS)
EXTRA_DIST += $(SHMEM_TESTS) $(addprefix tests/shmem/,README.md common.sh required-names.txt \
	common headers programs scenarios suite)
