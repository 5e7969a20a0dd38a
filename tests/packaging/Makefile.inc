PACKAGING_TESTS = tests/packaging/abi.test tests/packaging/finding.test tests/packaging/source.test
TESTS += $(PACKAGING_TESTS)
EXTRA_DIST += $(PACKAGING_TESTS) tests/packaging/abi.txt tests/packaging/types.awk \
	tests/packaging/client.cmake tests/packaging/beside-open-mpi
