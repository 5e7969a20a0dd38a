TESTS += tests/bench/bench.test
EXTRA_DIST += tests/bench/bench.test
