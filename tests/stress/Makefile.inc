# scripts/stress runs these at length; the quick suite only makes sure that the generator works.
STRESS_GENERATOR = tests/shmem/common/check.c $(addprefix tests/stress/generator/,lanes.c main.c meetings.c)

tests/stress/bin/generator: $(STRESS_GENERATOR) tests/stress/generator/generator.h stage.stamp
	$(STAGED_OSHCC) $(filter %.c,$^) -llci -o $@
check_DATA += tests/stress/bin/generator
CLEANFILES += tests/stress/bin/generator

tests/stress/bin/fill: tests/stress/fill.c stage.stamp
	$(STAGED_OSHCC) $< -o $@
CLEANFILES += tests/stress/bin/fill

TESTS += tests/stress/quick.test
EXTRA_DIST += $(addprefix tests/stress/,quick.test common.sh aarch64.sh address.sh generator.sh \
	jobs.sh kills.sh limits.sh models.sh sanitizer.sh thread.sh tools.sh generator models \
	fill.c leak.c threads.supp)
