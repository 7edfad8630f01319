// Answers the request in its argument.
#include "dump.hpp"

#include <cstdio>

int main(int argc, char** argv) { return argc == 2 && std::puts(dump(argv[1], nullptr)) >= 0 ? 0 : 1; }
