// The CSV suites, in a program that is built with -ffast-math.
#include "io/csv_test.cpp"         // NOLINT(bugprone-suspicious-include)
#include "io/csv_fields_test.cpp"  // NOLINT(bugprone-suspicious-include)
#include "io/csv_guesses_test.cpp" // NOLINT(bugprone-suspicious-include)
